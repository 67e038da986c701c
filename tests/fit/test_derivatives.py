"""Every hand-written derivative, against finite differences or its own adjoint."""

from dataclasses import replace

import numpy as np
import pytest

from graphshift.aliases import no_progress
from graphshift.constraints import settings_of
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.fit.information import information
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
]


def prepare(experiment, options, family, gains):
    graph = random_graph(nodes=7, density=0.3, weighted=True, seed=1)
    drawn = run_experiment(experiment, graph, Design(samples=500), seed=2)
    problem, options = read_problem(drawn.processes), Options(**drawn.options, **options)
    settings = settings_of(problem.nodes, options)
    moments, settings = EXPERIMENTS[experiment].prepare(problem, settings, no_progress)
    model = model_of(space_of(settings.shifts, settings), family, graph, moments.variances + 0.1)
    return moments, replace(model, gains=np.linspace(-0.3, 0.2, 7 * gains))


@pytest.mark.parametrize("gains", [False, True])
@pytest.mark.parametrize("family", FAMILIES, ids=lambda f: f"{f.name}{f.order}")
@pytest.mark.parametrize(("experiment", "options"), SETTINGS)
def test_the_score_is_minus_half_the_slope_of_the_deviance(experiment, options, family, gains):
    moments, model = prepare(experiment, options, family, gains)
    step = 1e-6 * np.random.default_rng(0).standard_normal(len(model.parameters))
    up, down = (moments.coarse.evaluate(model.at(model.parameters + s)) for s in (step, -step))
    score = moments.coarse.evaluate(model).score
    assert (down.deviance - up.deviance) / 4 == pytest.approx(score @ step, rel=1e-4)


@pytest.mark.parametrize("gains", [False, True])
@pytest.mark.parametrize("family", FAMILIES, ids=lambda f: f"{f.name}{f.order}")
@pytest.mark.parametrize(("experiment", "options"), SETTINGS)
def test_the_information_is_the_curvature_of_the_deviance(experiment, options, family, gains):
    moments, model = prepare(experiment, options, family, gains)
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
