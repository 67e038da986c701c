"""Every hand-written derivative, against finite differences or its own adjoint."""

from dataclasses import replace

import numpy as np
import pytest

from graphshift.aliases import no_progress
from graphshift.constraints import settings_of
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.fit.information import information
from graphshift.initial import commutator as search
from graphshift.io import read_problem
from graphshift.model.families import Heat, Iir, Polynomial
from graphshift.model.parameters import model_of
from graphshift.model.space import space_of
from graphshift.options import Options
from graphshift.simulate import random_graph
from graphshift.simulate.trials import Design

FAMILIES = [
    Polynomial(np.array([0.9, 0.4])),
    Polynomial(np.array([0.9, 0.4, 0.3, -0.1, 0.05])),
    Iir(np.array([1.1, -0.2])),
    Heat(np.array([0.8, -0.3])),
]
SETTINGS = [
    ("known", {}),
    ("known", {"symmetric": True}),
    ("known", {"shift_type": "laplacian"}),
    ("paired", {}),
    ("independent", {}),
]


def prepare(experiment, options, family):
    graph = random_graph(nodes=7, density=0.3, weighted=True, seed=1)
    drawn = run_experiment(experiment, graph, Design(samples=500), seed=2)
    problem, options = read_problem(drawn.processes), Options(**drawn.options, **options)
    settings = settings_of(problem.nodes, options)
    moments, settings = EXPERIMENTS[experiment].prepare(problem, settings, no_progress)
    return moments, model_of(
        space_of(settings.shifts, settings), family, graph, moments.variances + 0.1
    )


@pytest.mark.parametrize("family", FAMILIES, ids=lambda f: f"{f.name}{f.order}")
@pytest.mark.parametrize(("experiment", "options"), SETTINGS)
def test_the_score_is_minus_half_the_slope_of_the_deviance(experiment, options, family):
    moments, model = prepare(experiment, options, family)
    step = 1e-6 * np.random.default_rng(0).standard_normal(len(model.parameters))
    up, down = (moments.coarse.evaluate(model.at(model.parameters + s)) for s in (step, -step))
    score = moments.coarse.evaluate(model).score
    assert (down.deviance - up.deviance) / 4 == pytest.approx(score @ step, rel=1e-4)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda f: f"{f.name}{f.order}")
@pytest.mark.parametrize(("experiment", "options"), SETTINGS)
def test_the_information_is_the_curvature_of_the_deviance(experiment, options, family):
    moments, model = prepare(experiment, options, family)
    known = information(model, moments.coarse.curvatures(model))
    step = 1e-6 * np.random.default_rng(0).standard_normal(len(model.parameters))
    moved = model.at(model.parameters + step)
    size = sum(
        term.size(
            term.residual(moved.filter, moved.variances)
            - term.residual(model.filter, model.variances)
        )
        for term in moments.coarse.terms
    )
    matrix = known.blocks[0].matrix
    assert step @ matrix @ step == pytest.approx(size, rel=1e-3)
    assert np.allclose(known.multiply(step), matrix @ step, atol=1e-9 * abs(matrix @ step).max())


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("options", [{}, {"symmetric": True}, {"shift_type": "laplacian"}])
@pytest.mark.parametrize("stage", [(1.5,), (3.0, 6.0), 2, 3, 4])
def test_the_search_follows_its_objective(monkeypatch, stage, options, signed):
    moments, model = prepare("known", options, FAMILIES[0])
    rng = np.random.default_rng(3)
    links = model.space.allowed & ~np.eye(7, dtype=bool)
    slopes = []

    def check(objective, start, **_):
        gradient = objective(start)[1]
        step = 2e-3 * gradient / np.linalg.norm(gradient)
        slopes.append((objective(start + step)[0] - objective(start - step)[0]) / 2)
        assert slopes[-1] == pytest.approx(np.vdot(gradient, step), rel=0.03)
        return start

    monkeypatch.setattr(search, "descend", check)
    frame = search.Frame(moments.guesses[0])
    own = replace(
        search.Search(frame, model.space, links, False, 0.05, lambda: None), signed=signed
    )
    start = rng.uniform(0.05, 0.2, (7, 7))
    if isinstance(stage, tuple):
        own.cover(np.abs(frame.filter), start, stage)
    else:
        own.polish(start, stage)
    assert len(slopes) == 1
