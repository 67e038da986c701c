"""The scale on which effects add is found, and data that are already on it are left alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from graphshift import Process, limits
from graphshift.data.curves import straightened
from graphshift.data.remeasure import remeasured
from graphshift.data.transform import transformed
from graphshift.errors import InvalidInputError
from graphshift.io import read_problem
from graphshift.io.wire import dump_problem, load_problem
from graphshift.options import Options

N, P = 6, 2000
SHIFT = np.diag([0.8, -0.7, 0.9, 0.6, 0.8], -1)
FILTER = np.linalg.inv(np.eye(N) - SHIFT)


def signals(seed=0, source="standard_normal", **shape):
    return getattr(np.random.default_rng(seed), source)(size=(P, N), **shape) @ FILTER.T


def series(seed=0):
    rows = np.random.default_rng(seed).standard_normal((P, N))
    for t in range(1, P):
        rows[t] += (0.6 * SHIFT + 0.4 * np.eye(N)) @ rows[t - 1]
    return rows


def chosen(**request):
    data, notes = transformed(read_problem(**request), "auto")
    return data, [note.code for note in notes]


def processes(tables):
    return [Process(observations=table) for table in tables]


@pytest.mark.parametrize("kind", ["table", "series"])
def test_log_normal_data_get_the_moments_of_their_logarithms(kind):
    linear = signals() if kind == "table" else series()
    data, codes = chosen(**{kind: np.exp(linear)})
    (got,), (wanted,) = data.conditions, read_problem(**{kind: linear}).conditions
    assert codes == ["log_scale"]
    assert np.allclose(got.blocks.covariance(), wanted.blocks.covariance())
    assert np.allclose(got.mean, wanted.mean)


def test_paired_inputs_keep_their_own_scale():
    inputs = np.random.default_rng(0).uniform(0, 3, (P, N))
    data, codes = chosen(processes=[Process(inputs=inputs, observations=np.exp(inputs @ FILTER.T))])
    (own,) = data.conditions
    assert codes == ["log_scale"]
    assert np.allclose(own.cross_covariance, FILTER @ own.input_covariance)


def test_counts_with_zeros_and_gaps_are_logged():
    rng = np.random.default_rng(1)
    counts = rng.poisson(np.exp(0.7 * signals() + 1)).astype(float)
    counts[rng.random(counts.shape) < 0.1] = np.nan
    data, codes = chosen(table=counts)
    assert codes == ["log_scale"]
    assert np.allclose(data.conditions[0].rows.values, np.log(counts + 0.5), equal_nan=True)


@pytest.mark.parametrize("passed_on", ["poisson", "binomial"])
def test_counts_whose_effects_add_are_left_alone(passed_on):
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.5, (P, N))
    for k in range(1, N):
        before = counts[:, k - 1]
        counts[:, k] += (
            rng.poisson(0.8 * before) if passed_on == "poisson" else rng.binomial(before, 0.7)
        )
    assert chosen(table=counts)[1] == []


def test_logged_counts_have_the_same_noise_in_every_process():
    rng, levels = np.random.default_rng(0), (10, 100)
    counts = [rng.poisson(level * np.exp(signals() / 2)) for level in levels]
    given = [Process(observations=own, input_covariance=np.eye(N)) for own in counts]
    low, high = (own.covariance.diagonal() for own in chosen(processes=given)[0].conditions)
    assert np.allclose(low, high, atol=0.04)  # Counting adds over 0.1 more to the first.


@pytest.mark.parametrize(
    "sensor", [np.tanh, np.arctan, lambda y: y.clip(-2, 2), lambda y: -np.exp(-y / 2)]
)
def test_saturation_is_undone(sensor):
    linear = [scale * signals(seed) for seed, scale in enumerate([0.7, 1.0, 1.5])]
    data, codes = chosen(processes=processes(map(sensor, linear)))
    assert codes == ["saturation"]
    for own, wanted in zip(data.conditions, linear, strict=True):
        assert np.corrcoef(own.rows.values[:, 2], wanted[:, 2])[0, 1] > 0.95
    first, _, last = (own.variance[0] for own in data.conditions)
    assert np.sqrt(last / first) == pytest.approx(1.5 / 0.7, rel=0.1)


def test_only_the_sensors_that_saturate_are_straightened():
    table = signals()
    table[:, 2] = np.tanh(table[:, 2])
    _, (note,) = transformed(read_problem(table=table, nodes=list("abcdef")), "auto")
    assert note.nodes == ("c",)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("source", ["standard_normal", "exponential", "lognormal", "uniform"])
def test_linear_data_are_left_alone_whatever_their_inputs(source, seed):
    table = signals(seed, source)
    table -= table.min(axis=0) - 0.01
    table[5, 1] *= 100
    assert chosen(table=table)[1] == []


@pytest.mark.parametrize("kind", ["table", "series"])
def test_the_same_rows_give_the_same_statistics(kind):
    data = read_problem(**{kind: series()})
    (old,), (new,) = data.conditions, remeasured(data, [data.conditions[0].rows.values]).conditions
    for name, value in vars(old).items():
        if isinstance(value, np.ndarray | int):
            assert np.allclose(getattr(new, name), value), name


def test_rows_that_were_not_kept_are_counted_out():
    data = read_problem(table=np.exp(signals()))
    (own,) = data.conditions
    part = replace(own, rows=replace(own.rows, values=own.rows.values[:500]))
    data, (note,) = transformed(replace(data, conditions=(part,)), "auto")
    assert data.conditions[0].samples == 500
    assert "only 500 of 2,000" in note.message


def test_withheld_rows_are_asked_for_only_where_they_would_help():
    def withheld(table):
        data = read_problem(table=table)
        return replace(data, conditions=(replace(data.conditions[0], rows=None),))

    assert transformed(withheld(np.exp(signals())), "auto")[1][0].code == "rows_withheld"
    assert transformed(withheld(signals() + 10), "auto")[1] == ()
    with pytest.raises(InvalidInputError, match="send_rows"):
        transformed(withheld(np.exp(signals())), "log")


def test_the_option_overrules_the_data():
    data = read_problem(table=np.exp(signals()))
    assert transformed(data, "none") == (data, ())
    assert transformed(read_problem(table=signals() + 20), "log")[1][0].code == "log_scale"
    with pytest.raises(InvalidInputError, match="'a' has some"):
        transformed(read_problem(table=signals(), nodes=list("abcdef")), "log")


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(arrays(float, st.integers(0, 40), elements=st.integers(-30, 30)), min_size=1))
def test_straightening_keeps_the_order_of_any_readings(readings):
    before, after = np.concatenate(readings), np.concatenate(straightened(readings))
    assert (np.diff(after[np.argsort(before)]) >= -1e-9).all()


@pytest.mark.parametrize("transform", ["auto", "log"])
def test_a_table_too_long_to_keep_is_logged_as_it_streams_by(monkeypatch, transform):
    monkeypatch.setattr(limits, "KEPT_CELLS", 2**12)
    linear = np.vstack([signals(seed) for seed in range(30)])
    problem = read_problem(table=np.exp(linear), options=Options(transform=transform))
    data, (note,) = transformed(load_problem(dump_problem(problem, rows=False)), transform)
    assert note.code == "log_scale" and data.conditions[0].samples == len(linear)
    assert np.allclose(data.conditions[0].covariance, np.cov(linear.T))
    assert not read_problem(table=linear + 100).logged


def test_a_negative_reading_after_logarithms_were_chosen_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_CELLS", 2**12)
    rows = np.exp(np.vstack([signals(seed) for seed in range(30)]))
    rows[-1, 2] = -1
    with pytest.raises(InvalidInputError, match="sample 60000, column 3 is negative"):
        read_problem(table=rows)


def test_rare_events_of_one_sign_in_one_condition_and_the_other_in_the_next_are_left_alone():
    rng = np.random.default_rng(0)
    events = [sign * rng.exponential(size=(P, N)) * (rng.random((P, N)) < 0.1) for sign in (1, -1)]
    data = read_problem([Process(observations=rows) for rows in events])
    assert transformed(data, "auto") == (data, ())
