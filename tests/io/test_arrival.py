"""A table that is parsed as it arrives reads just as its file does."""

import io
import json
from contextlib import ExitStack, closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphshift import limits
from graphshift.errors import GraphshiftError
from graphshift.io import Upload, arrival, lines, parser, read_problem, text
from tests.io import lab
from tests.io.lab import Y, samples_frame, upload
from tests.io.test_spellings import LABELLED, UNLABELLED

CSV = samples_frame(Y[0]).to_csv(index=False)


@pytest.fixture(autouse=True, scope="module")
def short_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parser, "SMALL_LENGTH", 1)
        patch.setattr(lines, "PIECE_LENGTH", 3000)
        patch.setattr(limits, "MAX_LINE_LENGTH", 9000)
        for module in (text, arrival):
            patch.setattr(module, "head_rows", lambda width: 20)
        yield


def begun(content, step=777):
    content = upload(content).file.read()
    table = arrival.Arrival("observations", Upload("table", io.BytesIO()), io.BytesIO())
    for start in range(0, len(content), step):
        table.write(content, start, min(start + step, len(content)))
    return table


def arrived(content, step=777):
    return begun(content, step).finish()


def outcome(**tables):
    """The repairs and the moments, to the last bit; or the error."""
    try:
        problem = read_problem([tables])
    except GraphshiftError as error:
        return error.detail
    blocks = problem.processes[0].blocks
    return problem.nodes, problem.repairs, [part.tolist() for part in vars(blocks).values()]


def test_most_of_a_plain_table_is_kept_as_numbers():
    table = arrived(CSV)
    assert table.size() < len(CSV) / 4
    assert not any(piece for piece, _ in table.later())
    assert read_problem([{"observations": table}]).processes[0].blocks is table.summed.moments
    assert outcome(observations=table) == outcome(observations=upload(CSV))


@pytest.mark.parametrize("name", LABELLED | UNLABELLED)
def test_any_file_arrives_as_it_is(name):
    content = (LABELLED | UNLABELLED)[name](samples_frame(Y[0]))
    content = content if isinstance(content, str | bytes) else json.dumps(Y[0].tolist(), indent=0)
    assert outcome(observations=arrived(content)) == outcome(observations=upload(content))


ODD_LINES = ["", "1,2,x,4,5", "1,2", "1,,3,NA,5", "Total,1,2,3,4", "1,2,3,4,inf", "1,2,3,4,-9999"]
ODD_LINES += ["7" * 7000, "7" * 30_000, '"']


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.dictionaries(st.integers(0, lab.P), st.sampled_from(ODD_LINES), max_size=3),
    st.integers(1, lab.P + 1),
    st.integers(40, 9000),
)
def test_odd_lines_give_the_same_moments_or_the_same_fault(edits, length, step):
    rows = [edits.get(k, row) for k, row in enumerate(CSV.splitlines())]
    content = "\n".join(rows[:length]) + "\n"
    assert outcome(observations=arrived(content, step)) == outcome(observations=upload(content))


@pytest.mark.parametrize("count", range(1, 5))
def test_a_table_may_end_with_any_piece(count):
    content = b"".join(list(lines.pieces(upload(CSV)))[:count])
    assert outcome(observations=arrived(content)) == outcome(observations=upload(content))


def test_pairs_can_be_read_twice():
    """An empty row in one table alone sends the reader back to the start."""
    rows = CSV.splitlines()
    tables = {
        "observations": "\n".join([*rows[:300], ",,,,", *rows[300:]]),
        "inputs": samples_frame(Y[1]).to_csv(index=False),
    }
    found, wanted = (
        outcome(**{k: read(v) for k, v in tables.items()}) for read in (arrived, upload)
    )
    assert found == wanted
    assert sum(found[2][0]) == lab.P


def test_short_numbers_stay_text():
    digits = np.random.default_rng(0).integers(0, 10, (5000, 5))
    content = samples_frame(digits).to_csv(index=False)
    table = arrived(content)
    later = b"".join(piece for piece, _ in table.later())
    assert table.rewound().read() + later == content.encode()


def test_other_parts_may_overrule_the_early_sums():
    """Alone, the first column counts the samples. Beside this covariance it is a node."""
    content = samples_frame(np.c_[np.arange(lab.P), Y[0][:, 1:]]).to_csv(index=False, header=False)
    table = arrived(content)
    assert table.summed.covariance.shape == (4, 4)
    found, wanted = (
        outcome(observations=own, input_covariance=np.eye(5)) for own in (table, upload(content))
    )
    assert found == wanted
    assert len(found[0]) == 5


def test_a_full_disk_ends_the_table_and_frees_its_turn():
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError("No space left")

    for _ in range(3):
        table = arrival.Arrival("observations", Upload("table", io.BytesIO()), Full())
        table.write(CSV.encode(), 0, len(CSV))
        with pytest.raises(OSError, match="No space"):
            table.finish()


def test_a_table_without_a_turn_stays_text_and_an_abandoned_one_frees_its_turn():
    with ExitStack() as others:
        for _ in range(2):
            others.enter_context(closing(begun(CSV)))
        assert arrived(CSV).rewound().read() == CSV.encode()
    assert arrived(CSV).later
