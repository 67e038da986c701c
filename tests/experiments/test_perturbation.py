import numpy as np
import pandas as pd
import pytest

import graphshift
from graphshift import Process
from graphshift.errors import InvalidInputError
from graphshift.simulate import edge_f1, random_graph
from graphshift.simulate.trials import stable

NAMES = list("abcd")
CHAIN = np.diag([0.6, -0.6, 0.6], -1)
SIGNED_CHAIN = {("a", "b", 1), ("b", "c", -1), ("c", "d", 1)}


def response(shift):
    return np.linalg.inv(np.eye(len(shift)) - shift)


def arrows(result):
    return {(e.source, e.target, np.sign(e.weight)) for e in result.edges if not e.direction_open}


def notes(result):
    return {note.code: note.nodes for note in result.notes}


def cells(rng, inputs=0.0, shift=CHAIN, spread=1.0, count=300):
    return (inputs + spread * rng.standard_normal((count, len(shift)))) @ response(shift).T


def screen(rng, **changed):
    pushed = {name: cells(rng, -2 * np.eye(4)[k]) for k, name in enumerate(NAMES)}
    tables = {"control": cells(rng)} | pushed | changed
    frames = [pd.DataFrame(y, columns=NAMES).assign(perturbed=k) for k, y in tables.items()]
    return pd.concat(frames, ignore_index=True)


def knock_outs(seed, nodes=25, noise=0.02):
    rng = np.random.default_rng(seed)
    shift = stable(random_graph(nodes=nodes, density=0.07, weighted=True, signed=True, seed=rng))
    rows = (response(shift) * -rng.uniform(1, 3, nodes)).T + rng.normal(0, 2, nodes)
    names = [f"g{k}" for k in range(nodes)]
    table = pd.DataFrame(rows + rng.normal(0, noise, rows.shape), columns=names)
    return shift, table.assign(perturbed=names)


@pytest.mark.parametrize("seed", range(3))
def test_one_row_for_each_knock_out_gives_natural_weights_without_a_control(seed):
    shift, table = knock_outs(seed)
    result = graphshift.infer(table=table)
    assert result.experiments == ("perturbation",)
    assert edge_f1(result.shift, shift) > 0.95
    assert np.abs(result.shift - shift)[result.shift != 0].max() < 0.12


def test_amounts_whose_noise_grows_with_their_level_keep_their_units():
    rng, levels = np.random.default_rng(0), np.geomspace(20, 2000, 20)
    rows = np.tile(levels, (20, 1))
    np.fill_diagonal(rows, levels / 2)
    rows[18, 19] -= 0.8 * levels[18] / 2
    table = pd.DataFrame(rng.poisson(rows * 10) / 10).add_prefix("g")
    (edge,) = graphshift.infer(table=table.assign(perturbed=table.columns)).edges
    assert (edge.source, edge.target) == ("g18", "g19")
    assert edge.weight == pytest.approx(0.8, rel=0.15)


def test_a_screen_of_cells_finds_a_feedback_loop():
    rng, shift = np.random.default_rng(1), CHAIN + 0.5 * np.eye(4, k=3)
    pushed = [
        Process(observations=cells(rng, 2 * np.eye(4)[k], shift), targets=[name])
        for k, name in enumerate(NAMES)
    ]
    result = graphshift.infer(pushed, nodes=NAMES)
    assert arrows(result) == SIGNED_CHAIN | {("d", "a", 1)}
    np.testing.assert_allclose(result.shift, shift, atol=0.08)


def test_a_clamp_and_a_push_that_did_nothing_are_named():
    rng, cut = np.random.default_rng(2), CHAIN * (np.arange(4) != 1)[:, None]
    clamped = cells(rng, -3 * np.eye(4)[1], cut, spread=np.array([1, 0.05, 1, 1]))
    result = graphshift.infer(table=screen(rng, b=clamped, d=cells(rng)))
    assert arrows(result) == SIGNED_CHAIN
    assert notes(result)["clamping_push"] == ("b",)
    assert notes(result)["idle_push"] == ("d",)


@pytest.mark.parametrize("count", [150, 400])
def test_knock_outs_to_zero_give_natural_weights(count):
    rng, tables = np.random.default_rng(count), {}
    for k, name in enumerate([*NAMES, "control"]):
        kept = np.arange(4) != k
        tables[name] = cells(rng, 2.0 * kept, CHAIN * kept[:, None], 1.0 * kept, count)
    result = graphshift.infer(table=screen(rng, **tables))
    assert set(notes(result)) == {"clamping_push"}
    np.testing.assert_allclose(result.shift, CHAIN, atol=0.1)
    assert arrows(result) == SIGNED_CHAIN


def test_a_drug_that_leaves_its_targets_level_alone_is_named():
    rng = np.random.default_rng(3)
    result = graphshift.infer(table=screen(rng, b=cells(rng, 1.2 * np.eye(4)[2])))
    assert notes(result)["blocking_push"] == ("b",)
    assert arrows(result) >= SIGNED_CHAIN


def test_an_effect_off_the_target_is_named():
    rng = np.random.default_rng(4)
    result = graphshift.infer(table=screen(rng, d=cells(rng, np.array([0, 1, 0, -2]))))
    assert notes(result)["off_target"] == ("b",)
    assert arrows(result) == SIGNED_CHAIN


def test_values_that_are_already_changes_need_no_baseline():
    rng = np.random.default_rng(5)
    pushed = [
        Process(observations=cells(rng, -np.eye(4)[k], spread=0.05, count=5), targets=[name])
        for k, name in enumerate(NAMES)
    ]
    assert arrows(graphshift.infer(pushed, nodes=NAMES)) == SIGNED_CHAIN


@pytest.mark.parametrize("error", [0.01, None])
def test_a_response_matrix_may_have_gaps(error):
    rng = np.random.default_rng(6)
    shift = stable(random_graph(nodes=20, density=0.1, weighted=True, seed=rng))
    h = response(shift) + rng.normal(0, error or 0, shift.shape)
    h[(rng.random(h.shape) < 0.1) & (shift == 0) & ~np.eye(20, dtype=bool)] = np.nan
    result = graphshift.infer(filter=h, filter_error=error)
    assert edge_f1(result.shift, shift) > 0.9
    assert not result.shift[shift == 0].any()


def test_nodes_that_were_never_pushed_are_named_and_get_no_edge_back_to_their_cause():
    shift, table = knock_outs(7)
    result = graphshift.infer(table=table[:15])
    (reason,) = (reason for reason in result.reasons if reason.code == "not_perturbed")
    assert set(reason.nodes) == set(table.perturbed[15:])
    claimed = [(int(t[1:]), int(s[1:])) for s, t, _ in arrows(result)]
    assert np.mean([shift[at] != 0 for at in claimed]) > 0.9


def test_inputs_that_drive_only_some_nodes_orient_what_lies_downstream():
    rng = np.random.default_rng(8)
    x = rng.standard_normal((2000, 1))
    y = pd.DataFrame(cells(rng, x * np.eye(4)[0], count=2000), columns=NAMES)
    result = graphshift.infer([Process(observations=y, inputs=pd.DataFrame(x, columns=["a"]))])
    assert arrows(result) == SIGNED_CHAIN


def test_a_series_beside_knock_outs_adds_its_evidence():
    shift, table = knock_outs(9, nodes=12, noise=0.12)
    rows = np.random.default_rng(9).standard_normal((150, 12))
    for t in range(1, len(rows)):
        rows[t] += shift @ rows[t - 1]
    series = pd.DataFrame(rows, columns=table.perturbed)
    alone, both = graphshift.infer(table=table), graphshift.infer(table=table, series=series)
    assert both.experiments == ("perturbation", "series")
    errors = [np.sum((own.confidence - (shift != 0)) ** 2) for own in (alone, both)]
    assert errors[1] < errors[0] / 2


def test_the_planner_picks_a_node_of_the_open_links():
    shift = np.zeros((5, 5))
    shift[1:4, 0] = 0.6
    result = graphshift.infer(table=cells(np.random.default_rng(10), shift=shift, count=2000))
    first, *_, last = result.next_targets()
    assert first.node == "0"
    assert first.settles > 2 > 0.1 > last.settles


@pytest.mark.parametrize("option", [{"symmetric": True}, {"method": "two_step"}])
def test_an_option_that_pushes_cannot_take_is_refused(option):
    with pytest.raises(InvalidInputError, match=next(iter(option))):
        graphshift.infer(filter=response(CHAIN), filter_error=0.01, **option)


def wide_screen(rng, nodes=40):
    shift = stable(random_graph(nodes=nodes, density=0.05, weighted=True, signed=True, seed=rng))
    pushes = np.vstack([np.zeros((3, nodes)), -2.5 * np.eye(nodes)])
    targets = np.repeat(["control"] * 3 + [f"g{k}" for k in range(nodes)], 100)
    return shift, np.vstack([cells(rng, push, shift, count=100) for push in pushes]), targets


def test_a_screen_is_seen_through_sensor_noise():
    shift, rows, targets = wide_screen(rng := np.random.default_rng(0))
    table = pd.DataFrame(rows + rng.normal(0, 0.7, rows.shape)).add_prefix("g")
    result = graphshift.infer(table=table.assign(perturbed=targets))
    assert edge_f1(result.shift, shift) > 0.97
    assert notes(result).keys() == {"sensor_noise"}


@pytest.mark.parametrize("depth", [0, 0.3])
def test_a_screen_of_counts_gives_its_network(depth):
    shift, rows, targets = wide_screen(rng := np.random.default_rng(1))
    rates = np.exp(rng.uniform(2, 4, 40) + 0.3 * rows + rng.normal(0, depth, (len(rows), 1)))
    table = pd.DataFrame(rng.poisson(rates)).add_prefix("g").assign(perturbed=targets)
    assert edge_f1(graphshift.infer(table=table).shift, shift) > 0.93


def test_edges_that_cancel_in_the_covariance_are_found_by_their_pushes():
    shift, _, targets = wide_screen(rng := np.random.default_rng(2))
    shift[0, 1], shift[1, 0] = 0.55, -0.55
    pushes = np.vstack([np.zeros((3, 40)), -2.5 * np.eye(40)])
    rows = np.vstack([cells(rng, push, shift, count=100) for push in pushes])
    result = graphshift.infer(table=pd.DataFrame(rows).add_prefix("g").assign(perturbed=targets))
    assert edge_f1(result.shift, shift) == 1 and "non_gaussian" not in notes(result)
