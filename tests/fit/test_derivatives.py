"""Every hand-written derivative, against finite differences or its own adjoint."""

from dataclasses import replace

import numpy as np
import pytest

from graphshift.aliases import no_progress
from graphshift.constraints import settings_of
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.fit import levenberg_marquardt
from graphshift.fit.faults import refreshed
from graphshift.fit.free_filter import free_step
from graphshift.fit.information import information
from graphshift.fit.levenberg_marquardt import Stop, refit
from graphshift.initial import gains
from graphshift.io import read_problem
from graphshift.model.families import Heat, Iir, Polynomial
from graphshift.model.objective import COARSE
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


def prepare(experiment, options, family, gained):
    graph = random_graph(nodes=7, density=0.3, weighted=True, seed=1)
    drawn = run_experiment(experiment, graph, Design(samples=500), seed=2)
    problem, options = read_problem(drawn.processes), Options(**drawn.options, **options)
    settings = settings_of(problem.nodes, options)
    moments, settings = EXPERIMENTS[experiment].prepare(problem, settings, no_progress)
    model = model_of(space_of(settings.shifts, settings), family, graph, moments.variances + 0.1)
    return moments, replace(model, gains=np.linspace(-0.3, 0.2, 7 * gained))


@pytest.mark.parametrize("gained", [False, True])
@pytest.mark.parametrize("family", FAMILIES, ids=lambda f: f"{f.name}{f.order}")
@pytest.mark.parametrize(("experiment", "options"), SETTINGS)
def test_the_score_is_minus_half_the_slope_of_the_deviance(experiment, options, family, gained):
    moments, model = prepare(experiment, options, family, gained)
    step = 1e-6 * np.random.default_rng(0).standard_normal(len(model.parameters))
    up, down = (moments.coarse.evaluate(model.at(model.parameters + s)) for s in (step, -step))
    score = moments.coarse.evaluate(model).score
    assert (down.deviance - up.deviance) / 4 == pytest.approx(score @ step, rel=1e-4)


@pytest.mark.parametrize("gained", [False, True])
@pytest.mark.parametrize("family", FAMILIES, ids=lambda f: f"{f.name}{f.order}")
@pytest.mark.parametrize(("experiment", "options"), SETTINGS)
def test_the_information_is_the_curvature_of_the_deviance(experiment, options, family, gained):
    moments, model = prepare(experiment, options, family, gained)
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


@pytest.mark.parametrize("reach", gains.REACHES)
def test_the_search_behind_gains_follows_its_objective(monkeypatch, reach):
    rng, checked = np.random.default_rng(0), []
    links = (rng.random((7, 7)) < 0.5) & ~np.eye(7, dtype=bool)

    def check(objective, start, *_, **__):
        point = start * rng.uniform(0.5, 1.5, len(start))
        step = 1e-6 * rng.standard_normal(len(start))
        slope = (objective(point + step)[0] - objective(point - step)[0]) / 2
        checked.append(slope / (objective(point)[1] @ step))
        return start, None

    monkeypatch.setattr(gains, "descend", check)
    gains._root(rng.standard_normal((7, 7)) * links, links, reach, lambda: None)
    assert checked == [pytest.approx(1, rel=1e-5)]


def test_steps_in_a_free_filter_reach_its_minimum():
    moments, _ = prepare("known", {}, FAMILIES[0], False)
    filter, variances = 1.05 * moments.guesses[0], moments.variances
    first = np.linalg.norm(moments.coarse.at(filter, variances)[1])
    for _ in range(6):
        filter, variances, _ = free_step(filter, variances, moments.coarse)
    assert np.linalg.norm(moments.coarse.at(filter, variances)[1]) < 1e-3 * first


def test_a_step_in_the_drifting_gains_is_exact_to_first_order():
    moments, model = prepare("known", {}, FAMILIES[0], False)
    true = np.exp(1e-4 * np.random.default_rng(0).standard_normal((len(moments.covariances), 7)))
    drifted = [
        replace(own, outputs=own.predict(model.filter, model.variances) * np.outer(d, d))
        for own, d in zip(moments.covariances, true, strict=True)
    ]
    ones = [own.divided(np.ones(7)) for own in drifted]
    found = refreshed(replace(moments, covariances=ones), model, COARSE).covariances
    assert np.allclose([own.gains for own in found], true, rtol=0, atol=1e-6)


def test_the_descent_says_why_it_stopped(monkeypatch):
    moments, model = prepare("paired", {}, FAMILIES[0], False)
    start = moments.coarse.evaluate(model)
    assert refit(start, moments.coarse, lambda: None).stop is Stop.CONVERGED
    monkeypatch.setattr(levenberg_marquardt, "MAX_STEPS", 1)
    assert refit(start, moments.coarse, lambda: None).stop is Stop.STEP_LIMIT
