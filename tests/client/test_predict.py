import numpy as np
import pytest
from click.testing import CliRunner

import graphshift
from graphshift.cli import main
from graphshift.errors import InvalidInputError, NotIdentifiableError

H = np.linalg.inv(np.eye(4) - np.diag([0.5, -0.5, 0.5], -1))


@pytest.fixture(scope="module")
def result():
    return graphshift.infer(filter=H, filter_error=1e-4, nodes=["a", "b", "=c", "d"])


def test_a_moved_node_is_cut_off_from_its_causes(result):
    changes = [own.change for own in result.predict({"a": 2, "=c": 1}).values()]
    assert changes == pytest.approx([2, 1, 1, 0.5], abs=1e-3)


@pytest.mark.parametrize(
    ("moves", "message"),
    [({}, "give the nodes"), ({"z": 1}, "labelled 'z'"), ({"a": np.nan}, "no finite number")],
)
def test_a_bad_move_is_named(result, moves, message):
    with pytest.raises(InvalidInputError, match=message):
        result.predict(moves)


def test_a_result_without_confidence_says_how_to_get_one():
    with pytest.raises(NotIdentifiableError, match="method joint"):
        graphshift.infer(filter=H, method="two_step").predict({"0": 1})


def test_the_command_line_predicts_and_plans_from_a_saved_result(result, tmp_path):
    result.save(path := str(tmp_path / "result.json"))
    lines = CliRunner().invoke(main, ["predict", path, "=c=-2"]).stdout.splitlines()
    assert lines[0] == "node,change,low,high"
    assert lines[3] == "'=c,-2.0,-2.0,-2.0"
    assert float(lines[4].split(",")[1]) == pytest.approx(-1, abs=1e-3)
    slip = CliRunner().invoke(main, ["predict", path, "a", "-1"])
    assert (slip.exit_code, "such as raf=-1" in slip.stderr) == (2, True)
    assert len(CliRunner().invoke(main, ["plan", "--next", path]).stdout.splitlines()) == 5
