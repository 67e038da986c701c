"""What every kind in the registry must do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import graphshift
from graphshift.aliases import no_progress
from graphshift.constraints import settings_of
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.experiments.base import FilterExperiment
from graphshift.io import read_problem
from graphshift.model.families import Iir
from graphshift.model.parameters import model_of
from graphshift.model.space import space_of
from graphshift.simulate import edge_f1, random_graph
from graphshift.simulate.trials import Design

NODES = 10
LABELS = np.array([str(k) for k in range(NODES)])
GRAPH = random_graph(nodes=NODES, density=0.16, weighted=True, seed=11)
DESIGN = Design(kind="iir", samples=8000)
every_kind = pytest.mark.parametrize("kind", EXPERIMENTS)


def relabelled(trial, order, units):
    """The same experiment with its nodes in another order, and in other units."""

    def moved(name, table):
        if not isinstance(table, np.ndarray):
            return table
        if name.endswith("covariance"):
            table = table * np.outer(units, units)
        else:
            table = table * (units[:, None] / units if name == "filter" else units)
        frame = pd.DataFrame(table, columns=LABELS).iloc[:, order]
        return frame.set_axis(LABELS).iloc[order] if len(table) == NODES else frame

    processes = [
        replace(p, **{name: moved(name, table) for name, table in vars(p).items()})
        for p in reversed(trial.processes)
    ]
    tables = {name: moved(name, getattr(trial, name)) for name in ("filter", "series")}
    return replace(trial, processes=processes, **tables)


def edges(result):
    return {(edge.source, edge.target) for edge in result.edges}


@every_kind
def test_it_recovers_the_network_with_its_signs_and_grades_every_pair(kind):
    trial = run_experiment(kind, GRAPH, DESIGN, seed=1)
    result = graphshift.infer(**trial.arguments())
    real, apart = trial.true_shift != 0, ~np.eye(NODES, dtype=bool)
    assert edge_f1(result.shift, trial.true_shift) == 1
    assert (np.sign(result.shift[real]) == np.sign(trial.true_shift[real])).all()
    assert result.verdict == "reliable"
    assert result.confidence[real].min() > 0.9 > 0.5 > result.confidence[~real].max()
    assert result.score[real].min() > result.score[apart & ~real].max()
    assert np.isfinite(result.std_error[apart]).all()
    assert result.to_pandas("candidates").listed[: real.sum()].all()


@every_kind
def test_it_lists_no_edge_where_there_is_none(kind):
    for seed in range(3):
        trial = run_experiment(kind, 0 * GRAPH, replace(DESIGN, samples=1000, noise=0.05), seed)
        result = graphshift.infer(**trial.arguments())
        assert not result.edges
        assert result.verdict == "doubtful"
        assert result.confidence.max() < 0.9


@every_kind
def test_the_order_of_nodes_and_conditions_and_their_units_do_not_matter(kind):
    trial, rng = run_experiment(kind, GRAPH, DESIGN, seed=2), np.random.default_rng(2)
    undirected = (trial.true_shift == trial.true_shift.T).all()  # Other units would break that.
    units = np.ones(NODES) if undirected else 10 ** rng.uniform(-2, 2, NODES)
    moved = relabelled(trial, rng.permutation(NODES), units)
    first, second = (graphshift.infer(**own.arguments()) for own in (trial, moved))
    assert edges(first) == edges(second) != set()


@every_kind
def test_its_prediction_holds_the_true_effect_of_a_move(kind):
    trial = run_experiment(kind, GRAPH, DESIGN, seed=3)
    h = trial.true_filter
    if trial.series is not None:
        h = np.linalg.inv(np.eye(NODES) - h)
    node = int((trial.true_shift != 0).sum(axis=0).argmax())
    found = graphshift.infer(**trial.arguments()).predict({str(node): 2.0})
    for own, real in zip(found.values(), 2 * h[:, node] / h[node, node], strict=True):
        assert abs(own.change - real) <= own.high - own.low + 1e-6
        assert own.high - own.low < 0.3 * max(abs(real), 1)


@pytest.mark.parametrize(
    "kind", [name for name, kind in EXPERIMENTS.items() if isinstance(kind, FilterExperiment)]
)
def test_the_score_of_its_terms_is_their_slope(kind):
    trial = run_experiment(kind, GRAPH, replace(DESIGN, samples=500, noise=0.01), seed=4)
    data = read_problem(trial.processes, filter=trial.filter, series=trial.series)
    settings = settings_of(data.nodes, graphshift.Options(**trial.options))
    moments, settings = EXPERIMENTS[kind].prepare(data, settings, no_progress)
    space = space_of(settings.shifts, settings)
    model = model_of(space, Iir(np.array([1.1, -0.2])), GRAPH, moments.variances + 0.1)
    step = 1e-6 * np.random.default_rng(0).standard_normal(len(model.parameters))
    up, down = (moments.coarse.evaluate(model.at(model.parameters + s)) for s in (step, -step))
    slope = moments.coarse.evaluate(model).score @ step
    assert (down.deviance - up.deviance) / 4 == pytest.approx(slope, rel=1e-4)


@every_kind
def test_a_required_edge_that_is_not_there_keeps_its_sign_and_raises_a_doubt(kind):
    trial = run_experiment(kind, GRAPH, replace(DESIGN, kind="fir", noise=0.001), seed=5)
    reach = np.linalg.matrix_power(np.eye(NODES) + GRAPH + GRAPH.T, 2)
    absent = [(str(j), str(i)) for i, j in np.argwhere(np.tril(reach == 0))[:4]]
    result = graphshift.infer(**trial.arguments(), required_edges=absent, signed=False)
    assert edges(result) >= set(absent)
    assert min(edge.weight for edge in result.edges) > 0
    assert "unsupported_edges" in [reason.code for reason in result.reasons]
