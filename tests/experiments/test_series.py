from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from scipy.linalg import expm
from scipy.signal import lfilter

import graphshift
from graphshift.errors import NotIdentifiableError
from graphshift.experiments.series import simulate_series
from graphshift.io import read_problem
from graphshift.options import Options
from graphshift.solve import solve
from tests.experiments.checks import assert_model_holds, codes, message

RING = 0.5 * np.roll(np.eye(8), 1, axis=0)
CHAIN = 0.4 * np.eye(8, k=-1) + 0.3 * np.eye(8)
TRANSITIONS = {
    "ring": RING,
    "negative": -RING,
    "one loop for all": RING + 0.3 * np.eye(8),
    "loops of both signs": RING + np.diag([-0.3, 0.3, 0, 0, 0.4, 0, -0.4, 0]),
    "dense": 0.2 * (1 - np.eye(4)),
    "two nodes": np.array([[0, 0], [0.5, 0]]),
}


def entry(target, source, weight=1):
    return weight * np.outer(np.eye(8)[target], np.eye(8)[source])


def rows_of(shift, steps=3000, seed=0, **features):
    return simulate_series(shift, steps, default_rng(seed), **features)


def notes(result):
    return {note.code: note for note in result.notes}


def assert_found(result, truth, error=0.07):
    """Every edge as an arrow and no other, with its weight in natural units."""
    edges = ~np.eye(len(truth), dtype=bool)
    np.testing.assert_array_equal(result.shift[edges] != 0, truth[edges] != 0)
    np.testing.assert_allclose(result.shift[edges], truth[edges], atol=error)
    assert not any(edge.direction_open for edge in result.edges)


def from_moments(rows):
    problem = read_problem(series=rows)
    return solve(replace(problem, conditions=(replace(problem.series, rows=None),)), Options())


@pytest.mark.parametrize("name", TRANSITIONS)
def test_the_shift_of_a_first_order_series_is_its_transition_matrix(name):
    truth = TRANSITIONS[name]
    result = graphshift.infer(series=rows_of(truth, 5000, seed=2))
    assert result.verdict == "reliable" and not result.notes
    np.testing.assert_array_equal(result.shift != 0, truth != 0)
    np.testing.assert_allclose(result.shift, truth, atol=0.05)
    assert_model_holds(result)
    assert result.provenance["options"]["self_loops"] == truth.diagonal().any()
    assert result.held_out.explained > result.held_out.baseline + 0.05


def test_units_and_order_of_the_nodes_only_rescale_and_reorder_the_answer():
    rows, order, units = rows_of(CHAIN), default_rng(1).permutation(8), 10.0 ** np.arange(-4, 4)
    moved = graphshift.infer(series=(rows * units + 1e3 * units)[:, order])
    expected = graphshift.infer(series=rows).shift * units[:, None] / units
    np.testing.assert_allclose(moved.shift, expected[np.ix_(order, order)], rtol=1e-6)


def test_each_edge_has_its_delay():
    lags = (1 + entry(2, 1, 4) + entry(5, 4, 23)).astype(int)
    result = graphshift.infer(series=rows_of(CHAIN, lags=lags))
    assert_found(result, CHAIN)
    assert [edge.lag for edge in result.edges] == [1, 5, 1, 1, 24, 1, 1]
    np.testing.assert_allclose(result.steady_shift, CHAIN, atol=0.07)
    assert result.verdict == "reliable"


def test_an_edge_beyond_the_longest_delay_is_named_and_then_found():
    rows = rows_of(CHAIN, lags=(1 + entry(5, 4, 39)).astype(int))
    assert "'5'" in message(graphshift.infer(series=rows), "long_memory")
    assert_found(graphshift.infer(series=rows, max_lag=45), CHAIN)


@pytest.mark.parametrize("period", [7, 12, 52.18])
def test_a_season_and_a_trend_are_modelled_and_named(period):
    time = np.arange(3000)[:, None] / 3000
    result = graphshift.infer(series=rows_of(CHAIN, period=period) + np.arange(8) * 3 * time**2)
    assert_found(result, CHAIN)
    assert f"of {period:.3g} steps" in notes(result)["season"].message
    assert "7" in notes(result)["trend"].nodes and "0" not in notes(result)["trend"].nodes
    assert result.verdict == "reliable"


@pytest.mark.parametrize("driven", [(0, 2, 4, 6), range(8)])
def test_a_hidden_driver_makes_no_edge_and_its_nodes_are_named(driven):
    loadings = np.isin(np.arange(8), driven)[:, None] * 0.8
    result = graphshift.infer(series=rows_of(CHAIN, 5000, loadings=loadings))
    assert_found(result, CHAIN, 0.1)
    assert notes(result)["hidden_driver"].nodes == tuple(map(str, driven))


def test_a_hidden_driver_of_two_nodes_is_never_vouched_for_as_edges():
    result = graphshift.infer(series=rows_of(CHAIN, loadings=entry(1, 0) + entry(5, 0)))
    assert "'1', '5'" in message(result, "instantaneous")
    assert [(e.lag, e.direction_open) for e in result.edges].count((1, False)) == 7
    assert [{e.source, e.target} for e in result.edges if e.lag != 1] == [{"1", "5"}]


def test_sensor_noise_neither_weakens_edges_nor_adds_their_paths():
    truth = CHAIN + 0.3 * np.eye(8)
    rows = rows_of(truth, 10_000)
    result = graphshift.infer(series=rows + default_rng(1).standard_normal(rows.shape))
    assert_found(result, truth)
    assert "sensor_noise" in notes(result)


def test_continuous_time_gives_rates_and_not_paths():
    rates = 0.8 * np.eye(8, k=-1) - np.eye(8)
    result = graphshift.infer(series=rows_of(expm(rates / 10), 50_000)[::10])
    assert_found(result, rates, 0.15)
    np.testing.assert_allclose(result.shift.diagonal(), -1, atol=0.15)
    assert result.filter_model.family == "heat"
    assert_model_holds(result)


def test_edges_that_pass_on_only_their_sources_own_input():
    inputs, truth = default_rng(0).standard_normal((3001, 8)), 0.7 * np.eye(8, k=-1)
    result = graphshift.infer(series=inputs[1:] + inputs[:-1] @ truth.T)
    assert_found(result, truth)
    assert "unrelayed" in notes(result)


def test_many_short_runs_with_their_own_levels():
    runs = rows_of(CHAIN, 8000).reshape(400, 20, 8)[:, :7]
    runs = runs + 3 * default_rng(1).standard_normal((400, 1, 8))
    table = pd.DataFrame(runs.reshape(-1, 8), columns=list("abcdefgh"))
    result = graphshift.infer(series=table.assign(subject=np.arange(400).repeat(7)))
    assert_found(result, CHAIN, 0.08)
    np.testing.assert_allclose(result.shift.diagonal(), 0.3, atol=0.08)
    assert "run_levels" in notes(result)


def test_a_recorded_stimulus_is_no_edge_between_the_nodes_that_it_moves():
    rng = default_rng(1)
    stimulus = 2.0 * (rng.random(3000) < 0.1)
    inputs = rng.standard_normal((3000, 8))
    inputs[:, 1] += stimulus
    inputs[3:, 6] += stimulus[:-3]
    rows = rows_of(CHAIN, inputs=inputs)
    assert graphshift.infer(series=rows).shift[6, 1] != 0
    assert_found(graphshift.infer(series=rows, inputs=pd.DataFrame({"light": stimulus})), CHAIN)


def test_gaps_cost_only_their_cells():
    rows = rows_of(CHAIN)
    whole = graphshift.infer(series=rows)
    rows[default_rng(1).random(rows.shape) < 0.3] = np.nan
    result = graphshift.infer(series=rows)
    assert_found(result, CHAIN, 0.08)
    assert 1.1 < result.edges[3].std_error / whole.edges[3].std_error < 2


def test_artefacts_are_gaps_but_shocks_that_spread_are_data():
    rng = default_rng(1)
    spikes = (rng.random((3000, 8)) < 0.02) * rng.normal(0, 40, (3000, 8)) * (np.arange(8) == 3)
    result = graphshift.infer(series=rows_of(CHAIN) + spikes)
    assert_found(result, CHAIN)
    assert notes(result)["artefacts"].nodes == ("3",) and result.verdict == "reliable"
    shocked = graphshift.infer(series=rows_of(CHAIN, inputs=spikes + rng.normal(size=(3000, 8))))
    assert_found(shocked, CHAIN)
    assert "artefacts" not in notes(shocked)


@pytest.mark.parametrize("infer", [lambda rows: graphshift.infer(series=rows), from_moments])
def test_a_coincidence_of_rare_events_is_no_edge(infer):
    rows = (default_rng(0).random((3000, 5)) < 0.002).astype(float)
    rows[1000, 0] = rows[1001, 1] = rows[2000, 2] = rows[2000, 3] = 1
    assert not infer(rows).edges


@pytest.mark.parametrize("seed", range(3))
def test_bursts_of_noise_raise_no_false_alarm(seed):
    sizes = np.exp(np.sin(np.arange(5000) / 200))[:, None]
    inputs = default_rng(seed).standard_t(5, (5000, 8)) * sizes
    result = graphshift.infer(series=rows_of(RING, 5000, inputs=inputs))
    assert_found(result, RING)
    assert result.fit_test.passed and codes(result) <= {"faint_edges"}


def test_random_walks_have_no_edges_and_growth_is_named():
    assert not graphshift.infer(series=rows_of(np.eye(8))).edges
    assert "unstable" in codes(graphshift.infer(series=rows_of(CHAIN + entry(0, 0, 0.71), 1000)))


@pytest.mark.parametrize("law", ["exponential", "uniform"])
def test_inputs_that_are_not_gaussian_orient_an_effect_within_a_step(law):
    truth, inputs = RING + entry(5, 1, 0.6), getattr(default_rng(0), law)(size=(5000, 8))
    result = graphshift.infer(series=rows_of(truth, 5000, lags=1 - entry(5, 1), inputs=inputs))
    assert_found(result, truth)
    assert [(e.source, e.target) for e in result.edges if e.lag == 0] == [("1", "5")]


def test_gaussian_inputs_leave_it_open_where_no_past_tells():
    truth = entry(5, 1, 0.6) + entry(3, 2, 0.5)
    result = graphshift.infer(series=rows_of(truth, lags=1 - entry(5, 1)))
    links = {(frozenset((e.source, e.target)), e.direction_open) for e in result.edges}
    assert links == {(frozenset("15"), True), (frozenset("23"), False)}
    assert "'1', '5'" in message(result, "instantaneous")


def test_slow_noisy_sensors_show_the_network_within_a_step():
    rng, truth = default_rng(0), 0.6 * np.eye(5, k=-1)
    fast = rng.exponential(size=(10_000, 5)) @ np.linalg.inv(np.eye(5) - truth).T
    slow = lfilter([1, 1.5, 1, 0.5], [1], fast, axis=0)
    result = graphshift.infer(series=slow + rng.standard_normal(slow.shape))
    assert_found(result, truth, 0.1)
    assert "smoothed" in notes(result) and {edge.lag for edge in result.edges} == {0}


def test_slow_sensors_that_level_off_still_show_both_arrows_of_a_loop():
    rng, truth = default_rng(1), 0.5 * np.eye(5, k=-1)
    truth[0, 1] = truth[2, 3] = 0.5
    fast = (rng.random((6000, 5)) < 0.1) @ np.linalg.inv(np.eye(5) - truth).T
    slow = lfilter([1, 2, 2, 1], [1], fast, axis=0)
    bent = np.log1p(0.25 * slow / slow.std(axis=0))
    noise = 0.4 * bent.std(axis=0) * rng.standard_normal(bent.shape)
    result = graphshift.infer(series=bent + noise, transform="none")
    np.testing.assert_array_equal(result.shift != 0, truth != 0)
    assert not any(edge.direction_open for edge in result.edges)


def test_moments_alone_give_the_same_edges_and_say_when_rows_would_matter():
    rows = rows_of(CHAIN)
    result = from_moments(rows)
    np.testing.assert_allclose(result.shift, graphshift.infer(series=rows).shift, atol=0.005)
    assert result.verdict == "reliable"
    slow = from_moments(rows_of(CHAIN, lags=(1 + entry(5, 4)).astype(int)))
    assert "'5'" in message(slow, "long_memory") and "send_rows" in message(slow, "long_memory")


def test_what_the_user_knows_is_kept():
    rows = rows_of(CHAIN - entry(7, 6, 0.8))
    known = {"forbidden_edges": [("0", "1")], "required_edges": [("7", "0")], "signed": False}
    shift = graphshift.infer(series=rows, self_loops=False, **known).shift
    assert shift[1, 0] == 0 and shift[0, 7] != 0 and shift[7, 6] == 0 and shift[3, 2] > 0.3
    assert not shift.diagonal().any()


def test_options_that_tie_the_entries_together_are_met():
    truth = (RING + RING.T) / 2
    shift = graphshift.infer(series=rows_of(truth), symmetric=True, scale="natural").shift
    np.testing.assert_array_equal(shift, shift.T)
    np.testing.assert_allclose(shift, truth, atol=0.05)
    result = graphshift.infer(series=rows_of(0.5 * expm(RING), 8000), filter_family="heat")
    np.testing.assert_array_equal(result.shift != 0, RING != 0)


def test_a_jump_in_level_is_part_of_the_trend():
    result = graphshift.infer(series=rows_of(CHAIN) + 4 * (np.arange(3000) >= 1200)[:, None])
    assert_found(result, CHAIN)
    assert "jump at step 1,201" in notes(result)["trend"].message


def test_eight_years_of_months_show_their_season():
    season = np.outer(np.sin(np.arange(96) * np.pi / 6), np.linspace(1, 4, 8))
    result = graphshift.infer(series=rows_of(0.3 * np.eye(8), 96) + season)
    assert "of 12 steps" in notes(result)["season"].message and not result.edges


def test_running_totals_have_the_edges_of_their_changes():
    result = graphshift.infer(series=rows_of(CHAIN).cumsum(axis=0))
    assert_found(result, CHAIN)
    assert "differences" in notes(result)


def test_counts_give_their_edges():
    rng, rows = default_rng(0), np.ones((2000, 8))
    for t in range(1, len(rows)):
        rows[t] = rng.poisson(1 + CHAIN @ rows[t - 1])
    assert_found(graphshift.infer(series=rows, transform="none"), CHAIN)


def test_a_node_that_is_sampled_at_half_the_rate_still_relays():
    rows = rows_of(CHAIN)
    rows[::2, 3] = np.nan
    assert_found(graphshift.infer(series=rows), CHAIN, 0.2)


def test_a_node_with_hardly_any_values_is_named():
    rows = rows_of(CHAIN)
    rows[4:, 3] = np.nan
    with pytest.raises(NotIdentifiableError, match="3 steps of node '3'"):
        graphshift.infer(series=rows)


def test_the_past_orients_an_effect_within_a_step_of_gaussian_inputs():
    truth = 0.4 * np.eye(8) + entry(2, 0, 0.5) + entry(5, 1, -0.5)
    result = graphshift.infer(series=rows_of(truth, lags=np.eye(8)))
    assert_found(result, truth)
    assert {edge.lag for edge in result.edges} == {0}


def test_a_trend_is_found_behind_a_strong_season():
    steps = np.arange(3000)[:, None]
    rows = rows_of(CHAIN) + 30 * np.sin(steps / 58 + np.arange(8)) + steps / 1000 * np.arange(8)
    result = graphshift.infer(series=rows)
    assert_found(result, CHAIN)
    assert notes(result).keys() == {"trend", "season"}
