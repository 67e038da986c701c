"""Times and names of samples: a series saved newest first, and pairs saved in two orders."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphshift import limits
from graphshift.errors import InvalidInputError
from graphshift.io import read_problem
from graphshift.options import Options
from tests.io.lab import LABELS, SAVED, P, Y, assert_same, samples_frame, upload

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


def recording(times, **columns):
    values = np.random.default_rng(0).standard_normal((len(times), 3))
    return pd.DataFrame(values, columns=list("abc")).assign(time=times, **columns)


@pytest.mark.parametrize(
    ("times", "starts", "runs", "steps"),
    [
        (np.arange(40) + np.random.default_rng(0).uniform(-0.2, 0.2, 40), [0], [0], [0]),
        (pd.bdate_range("2024-01-01", periods=40), [0], [0], [0]),
        (pd.date_range("2024", periods=40, freq="ME"), [0], [0], [0]),
        (pd.date_range("2024", periods=40, freq="MS").strftime("%b %Y"), [0], [0], [0]),
        (pd.bdate_range("2024-01-01", periods=41).delete(12), [0, 12], [0, 0], [0, 13]),
        (np.r_[0:20, 25:45], [0, 20], [0, 0], [0, 25]),
        (np.r_[0:30, 0:10], [0, 30], [0, 1], [0, 0]),
        (np.r_[0:20, 0.1:20], [0, 20], [0, 1], [0, 0]),
        (np.r_[20:40, 0:20], [0], [0], [0]),
        (np.tile([0, 1, 2, 3], 3), [0, 4, 8], [0, 1, 2], [0, 0, 0]),
    ],
)
def test_the_clock_tells_steps_from_breaks_and_restarts(times, starts, runs, steps):
    rows = read_problem(table=recording(times)).series.rows
    assert [rows.starts.tolist(), rows.runs.tolist(), rows.steps.tolist()] == [starts, runs, steps]


MONTHS = pd.date_range("2001", periods=60, freq="MS")


@pytest.mark.parametrize(
    "columns",
    [
        {"year": 2001 + np.arange(60) // 4, "quarter": np.arange(60) % 4 + 1},
        {"Quarter": [f"Q{k % 4 + 1}" for k in range(60)], "Year": 2001 + np.arange(60) // 4},
        {"year": MONTHS.year, "month": MONTHS.strftime("%b")},
        {"year": DAYS.year[:60], "month": DAYS.month[:60], "day": DAYS.day[:60]},
        {"date": 100 * MONTHS.year + MONTHS.month},
        {"t_ms": 40 * np.arange(60)},
        {"epoch": 1.7e9 + np.arange(60)},
        {"zeit": 0.5 * np.arange(60)},
        {"frame": np.arange(60), "elapsed_s": 0.04 * np.arange(60)},
    ],
    ids=" ".join,
)
def test_a_clock_is_found_under_any_name_and_in_parts(columns):
    frame = samples_frame(Y[0][:60]).assign(**columns)
    for source in (frame, upload(frame[::-1].to_csv(index=False))):
        problem = read_problem(table=source)
        assert (problem.nodes, problem.series.rows.starts.tolist()) == (LABELS, [0])
        np.testing.assert_allclose(problem.series.rows.values, Y[0][:60])


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.permutations(range(60)))
def test_a_panel_gives_the_same_runs_in_any_order_of_its_rows(order):
    frame = recording(np.tile(np.arange(20), 3), subject=np.repeat([907, 12, 455], 20))
    found, expected = (read_problem(table=own) for own in (frame.iloc[order], frame))
    assert found.reading == "a series with the time in `time`; 3 runs from `subject`"
    np.testing.assert_allclose(found.series.cross_covariance, expected.series.cross_covariance)


@pytest.mark.parametrize("keys", [["trial"], ["trial", "subject"], ["trial", "subject", "time"]])
def test_a_counter_that_starts_again_numbers_steps_and_not_runs(keys):
    steps = np.tile(np.arange(20), 3)
    frame = recording(steps / 2, trial=steps + 1, subject=np.repeat([7, 8, 9], 20))
    assert read_problem(series=frame[[*"abc", *keys]]).series.rows.starts.tolist() == [0, 20, 40]


def test_each_run_has_its_own_baseline_and_none_is_joined():
    runs = [Y[0], Y[1] + 1e3]
    series = read_problem(series=runs).series
    centred = [run - run.mean(axis=0) for run in runs]
    pairs = np.concatenate([np.c_[run[1:], run[:-1]] for run in centred])
    np.testing.assert_allclose(series.blocks.covariance(), np.cov(pairs.T), rtol=0.01)
    assert (series.samples, series.rows.starts.tolist()) == (len(pairs) - 1, [0, P])
    np.testing.assert_array_equal(series.rows.values, np.concatenate(runs))


def test_stimuli_follow_their_rows():
    frame = recording(np.arange(50)[::-1])
    stimuli = pd.DataFrame({"time": frame.time, "light": np.arange(50) % 2})
    series = read_problem(series=frame, inputs=stimuli).series
    assert series.input_labels == ("light",)
    assert series.rows.inputs.ravel().tolist() == stimuli.light[::-1].tolist()


def test_a_covariate_is_taken_out_of_a_series():
    plain, heat = recording(np.arange(400)), np.sin(np.arange(400) / 9)
    frame = plain.assign(a=plain.a + 20 * heat, heat=heat)
    series = read_problem(series=frame, options=Options(covariates=["heat"])).series
    np.testing.assert_allclose(series.variance, plain[[*"abc"]].var(), rtol=0.02)


def test_two_clocks_that_disagree_are_both_named():
    with pytest.raises(InvalidInputError, match="'time' and 'days_left'"):
        read_problem(series=recording(np.arange(50), days_left=np.arange(50)[::-1]))


def test_a_long_series_keeps_its_start_and_sums_the_rest(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_CELLS", 2**12)
    frame = recording(np.arange(150_000))
    series = read_problem(series=frame).series
    assert series.samples > 149_990
    np.testing.assert_array_equal(series.rows.values, frame.iloc[: 2**12 // 3, :3])
    with pytest.raises(InvalidInputError, match="too long to be sorted"):
        read_problem(
            series=frame.sample(frac=1, random_state=0), options=Options(time_column="time")
        )
