"""Times and names of samples: a series saved newest first, and pairs saved in two orders."""

import numpy as np
import pandas as pd
import pytest

from graphshift.errors import InvalidInputError
from graphshift.io import read_problem
from tests.io.lab import LABELS, P, Y, assert_same, samples_frame, upload, workbook, written

DAYS = pd.date_range("2024-01-20", periods=P)
TIMES = {
    "seconds": ("Time (s)", np.arange(P) / 4),
    "steps": ("t", np.arange(P)),
    "dates": ("date", DAYS),
    "day first": ("when", DAYS.strftime("%d/%m/%Y")),
    "month first": ("when", DAYS.strftime("%m/%d/%y")),
    "quarters": ("period", [f"Q{k % 4 + 1} {1900 + k // 4}" for k in range(P)]),
    "clock": ("at", pd.date_range("2024", periods=P, freq="7s").strftime("%H:%M:%S")),
}
SAVED = {
    "frame": lambda frame: frame,
    "csv": lambda frame: upload(frame.to_csv(index=False)),
    "csv with an index": lambda frame: upload(frame.to_csv()),
    "xlsx": lambda frame: upload(workbook({"Sheet1": frame})),
    "parquet": lambda frame: upload(written(frame.to_parquet)),
}


@pytest.mark.parametrize("place", [0, 2, len(LABELS)])
@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize("times", TIMES)
def test_a_series_is_read_in_the_order_of_its_times(times, save, place):
    frame = samples_frame(Y[0])
    expected = read_problem(series=frame).series.cross_covariance
    frame.insert(place, *TIMES[times])
    for step in (1, -1):
        problem = read_problem(series=SAVED[save](frame[::step].reset_index(drop=True)))
        assert problem.nodes == LABELS
        np.testing.assert_allclose(problem.series.cross_covariance, expected, atol=1e-9)
        assert any("reversed the rows" in repair for repair in problem.repairs) == (step < 0)


def test_dates_outrank_row_numbers_that_count_down():
    frame = samples_frame(Y[0]).assign(date=DAYS).set_axis(range(P, 0, -1))
    assert not any("reversed" in repair for repair in read_problem(series=frame).repairs)


def test_bare_row_numbers_that_count_down_are_ambiguous():
    with pytest.raises(InvalidInputError, match="ambiguous which way time runs"):
        read_problem(series=upload(samples_frame(Y[0])[::-1].to_csv()))


def test_a_node_may_be_named_like_a_time():
    labels = ("T", "day", "id", "step", "x")
    assert read_problem(series=samples_frame(Y[0], labels)).nodes == labels


def named(values, first=0):
    return samples_frame(values).set_axis([f"s{k + first}" for k in range(len(values))])


def pairs(outputs, inputs):
    return read_problem([{"observations": outputs, "inputs": upload(inputs.to_csv())}])


def test_pairs_are_matched_by_the_names_of_their_samples():
    assert_same(pairs(named(Y[0]), named(Y[1]).sort_index()), pairs(named(Y[0]), named(Y[1])))


def test_names_that_are_merely_offset_leave_the_pairs_alone():
    assert_same(pairs(named(Y[0]), named(Y[1], first=1)), pairs(named(Y[0]), named(Y[1])))


def test_other_samples_in_another_order_are_refused():
    with pytest.raises(InvalidInputError, match="'s10' comes before 's2'"):
        pairs(named(Y[0]), named(Y[1], first=1).sort_index())


def test_decimal_labels_head_a_covariance():
    labels = ["0.5", "1.5", "2.25", "4.5", "9.75"]
    covariance = pd.DataFrame(np.cov(Y[0].T), labels, labels)
    problem = read_problem([{"output_covariance": upload(covariance.to_csv())}])
    assert problem.nodes == tuple(labels)
