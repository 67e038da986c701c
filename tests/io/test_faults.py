"""Bad input names the process, the field, the file, the place and the cause."""

import json

import numpy as np
import pytest

from graphshift.errors import InvalidInputError
from graphshift.io import (
    read_graph,
    read_json,
    read_options,
    read_parts,
    read_problem,
)
from graphshift.io.schema import JobRequest
from tests.io import lab
from tests.io.lab import CX, LABELS, Y, matrix_frame, samples_frame, upload, written

GOOD = {"observations": samples_frame(Y[0]), "input_covariance": matrix_frame(CX[0])}
UNITS = np.outer(*[np.logspace(-3, 3, 5)] * 2)


def changed(matrix, value, *places):
    matrix = matrix.copy()
    for place in places:
        matrix[place] = value
    return matrix


def as_text(matrix, gap):
    return matrix_frame(matrix).to_csv(index=False, header=False, na_rep=gap)


def relabelled(*labels):
    return samples_frame(Y[1], labels).to_csv(index=False)


@pytest.mark.parametrize(
    ("field", "content", "cause"),
    [
        ("input_covariance", CX[1][:4], "shape is 4 x 5, but must be 5 x 5"),
        ("input_covariance", CX[1][:4, :4], "4 nodes, but process 1, input_covariance has 5"),
        ("input_covariance", changed(CX[1], np.nan, (1, 2)), "row 2, column 3 is NaN"),
        ("input_covariance", changed(CX[1], np.inf, (1, 2)), "row 2, column 3 is infinite"),
        ("input_covariance", changed(np.eye(5), 0.1, (0, 1)) * UNITS, "not symmetric: row 1, col"),
        ("input_covariance", changed(np.eye(5), 1.1, (0, 1), (1, 0)) * UNITS, "semidefinite.*-0.1"),
        (
            "input_covariance",
            changed(np.eye(5), -1, (0, 0)) * UNITS,
            "variance of node 1 is -1e-06",
        ),
        ("input_covariance", changed(np.ones((5, 5)), 0, (2, 2)), "not positive semidefinite"),
        ("input_covariance", CX[1] * 1j, "complex"),
        ("input_covariance", np.array(CX), r"shape \(3, 5, 5\)"),
        ("input_covariance", np.array([{}]), "never unpickled"),
        ("input_mean", CX[1], "must be one number for each node"),
        ("observations", Y[1][:, :4], "4 nodes, but process 1"),
        ("observations", changed(Y[1], -np.inf, (8, 1)), "sample 9, column 2 is infinite"),
        ("observations", CX[1], "a matrix over the nodes"),
        ("observations", matrix_frame(np.triu(CX[1])).to_csv(), "a matrix over the nodes"),
        ("observations", Y[1] * 1e200, "too large to square"),
        ("observations", Y[1][:1], "at least 2 rows"),
        ("observations", relabelled("erk", *LABELS[1:]), "lacks 'raf' and it has 'erk' besides"),
        ("observations", relabelled("01", *LABELS[1:]), "'01' is repeated"),
        (
            "observations",
            relabelled(*LABELS) + "1,2,3 mV,4,5",
            r"line 402, column 3 \('NA'\): '3 mV'",
        ),
        ("observations", relabelled(*LABELS) + "1,2,3", "line 402 has 3 cells"),
        ("observations", relabelled(*LABELS) + "1,2,3,4,5,6", "line 402 has 6 cells"),
        ("observations", "a,b,c\nabout 1,2,3\n4,5,6\n7,8,9", "line 2, column 1.*'about 1'"),
        ("observations", "x1.5,2.5,3.5\n4,5,6\n7,8,9", "line 1, column 1.*'x1.5'"),
        ("observations", "a\tb\n1,234\t950\n12\t7\n", "'1,234'.*decimals or thousands"),
        ("observations", "a;b\n1.234;1.950\n1.200;1.007\n", "'1.007'.*decimals or thousands"),
        *(
            ("input_covariance", as_text(changed(CX[1], np.nan, (0, 0)), gap), "1, column 1 is NaN")
            for gap in ("", "NaN")
        ),
        ("observations", "a,b,c\n", "no row of numbers"),
        ("observations", '{"a": [1, 2], "b": [3]}', "not a readable JSON.*same length"),
        ("observations", "%%MatrixMarket matrix coordinate\n9 9 2\n1 1 5\n2 1 4\n", "as h5ad"),
        ("observations", "", "no row of numbers"),
        ("observations", b"\x81\x8d,b\n1,2\n", "not text in UTF-8.*CSV UTF-8"),
        ("observations", written(np.save, Y[1])[:-8], "cut short"),
        ("observations", b"\x1f\x8b\x08 broken", "not a readable gzip"),
        ("observations", lab.mat5({"Y": Y[1]})[:-30], "not a readable MAT"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_fault_is_named(field, content, cause):
    content = written(np.save, content) if isinstance(content, np.ndarray) else content
    with pytest.raises(InvalidInputError, match=rf"^process 2, {field} \(bad.csv\): .*{cause}"):
        read_problem([GOOD, GOOD | {field: upload(content, "bad.csv")}])


@pytest.mark.parametrize(("row", "cause"), [("1,2,x,4,5", ", column 3"), ("1,2,3", " has 3 cells")])
def test_a_fault_deep_in_a_streamed_file_names_its_line(row, cause, monkeypatch):
    lab.in_pieces(monkeypatch)
    rows = ["Title", *relabelled(*LABELS).splitlines()]
    rows[100], rows[349] = "", row
    with pytest.raises(InvalidInputError, match=f"line 350{cause}"):
        read_problem(series=upload("\n".join(rows)))


@pytest.mark.parametrize("size", [5, 60])
@pytest.mark.parametrize("spelling", ["%.3e", "%.4f"])
def test_rounding_to_four_digits_is_repaired_and_recorded(size, spelling):
    rng = np.random.default_rng(0)
    units = np.logspace(-3, 3, size) if spelling == "%.3e" else np.full(size, 0.3)
    root = units[:, None] * rng.standard_normal((size, size // 2))
    exact = root @ root.T
    rounded = np.char.mod(spelling, exact * (1 + 2e-5 * rng.standard_normal(exact.shape)))
    problem = read_problem([{"output_covariance": rounded.astype(float)}])
    spread = np.outer(*[np.sqrt(exact.diagonal())] * 2)
    repaired = problem.processes[0].output_covariance
    assert np.array_equal(repaired, repaired.T)
    assert np.linalg.eigvalsh(repaired / spread)[0] > -1e-12
    np.testing.assert_allclose(repaired / spread, exact / spread, atol=5e-3)
    assert "negative eigenvalues" in problem.repairs[-1]


def test_an_unlabelled_table_among_differently_ordered_ones_is_ambiguous():
    second = {"observations": samples_frame(Y[1]).iloc[:, ::-1], "input_covariance": CX[1]}
    with pytest.raises(
        InvalidInputError, match=r"process 2, input_covariance: its order.*ambiguous"
    ):
        read_problem([GOOD, second])


def test_the_order_is_that_of_the_first_outputs():
    backwards = GOOD | {"observations": GOOD["observations"].iloc[:, ::-1]}
    problem = read_problem([backwards, GOOD])
    assert problem.nodes == LABELS[::-1]
    for process in problem.processes:
        assert np.array_equal(process.input_covariance, CX[0][::-1, ::-1])
        np.testing.assert_allclose(process.blocks.covariance(), np.cov(Y[0].T)[::-1, ::-1])


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({}, "exactly one of processes, filter, series and bundle; this has none"),
        ({"filter": [[1, 0], [0, 1]], "series": [[1, 2]]}, "this has filter and series"),
        ({"filter": __file__}, "filter: .* is not an array"),
        ({"processes": [{"observations": __file__}]}, "process 1, observations: .* not an array"),
        ({"processes": [{"input_covariance": [1, 2]}]}, "process 1: give exactly one of obs"),
        ({"processes": [{"outputs": []}]}, "process 1, outputs: no field has this name"),
        ({"processes": [{"output_covariance": [[1, 0], [0]]}]}, "row 2 has 1 numbers"),
        ({"processes": [{"output_covariance": [[1, 0], [0, np.nan]]}]}, "1, output_cov.*2 is NaN"),
        ({"processes": [{"output_covariance": [[1, 0], [0, 1]], "samples": 1}]}, "1, samples: 1"),
        (
            {"series": [[1, 2]] * 100_000 + [[1, "x"]]},
            "series: row 100001, column 2: 'x' is not a number",
        ),
        ({"filter": [[1, 0], [0, 1]], "nodes": ["a", "a"]}, "nodes: the label 'a' is repeated"),
        ({"options": {"metod": "joint"}}, "no option 'metod'. Did you mean method"),
        ({"options": {"order": 9}}, "options, order: should be less than or equal to 4"),
        ({"options": {"signed": "maybe"}}, "options, signed: should be 'auto'.*boolean"),
        ({"options": {"required_edges": ["a", "b"]}}, r"'a' is not a pair \[source, target\]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_json_is_named(document, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_json(json.dumps(document).encode())


def test_the_example_of_the_api_gives_its_network():
    from graphshift.solve import solve

    (example,) = JobRequest.model_json_schema()["examples"]
    edges = solve(*read_json(json.dumps(example).encode())).edges
    assert {e.source + e.target for e in edges} == {"ab", "bc", "cd", "da", "ac"}


def test_edges_may_name_nodes_by_number():
    assert read_options({"forbidden_edges": np.array([[0, 1]])}).forbidden_edges == (("0", "1"),)


def test_the_kth_part_belongs_to_the_kth_process():
    y, cx = (written(np.save, table) for table in (Y[0], CX[0]))
    parts = {
        "observations": [y, b""],
        "output_covariance": [b"", cx],
        "samples": [b"", b"1e4"],
        "options": [b'{"seed": 3}'],
        "nodes": [b"a,b,c,d,e"],
    }
    flat = [(name, upload(content)) for name, contents in parts.items() for content in contents]
    problem, options = read_parts(flat)
    assert [p.samples for p in problem.processes] == [400, 10_000]
    assert (problem.nodes, options.seed) == (tuple("abcde"), 3)
    for name, cause in [
        ("samples", "2 output_covariance, 3 samples"),
        ("options", "appears 2 times"),
        ("data", "No part is named 'data'"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            read_parts([*flat, (name, upload(b"{}"))])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInputError, match=r"series \(.*none.csv\).*No such file"):
        read_problem(series=tmp_path / "none.csv")


def test_a_graph_points_from_source_to_target_and_keeps_isolated_nodes(tmp_path):
    (tmp_path / "g.csv").write_text("target;source;weight\n01;b;2,5\n")
    assert read_graph(tmp_path / "g.csv")[0] == ("b", "01")
    (tmp_path / "g.nodes.txt").write_text("01\nx, y\nb\n")
    nodes, shift = read_graph(tmp_path / "g.csv")
    assert nodes == ("01", "x, y", "b")
    assert shift.tolist() == [[0, 0, 2.5], [0, 0, 0], [0, 0, 0]]
    (tmp_path / "g.csv").write_text("b c\n")
    with pytest.raises(InvalidInputError, match=r"'c' is not in g.nodes.txt"):
        read_graph(tmp_path / "g.csv")
