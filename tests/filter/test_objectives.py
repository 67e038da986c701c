from dataclasses import replace

import numpy as np
import pytest

from graphshift.filter.anchors import whiten_anchors
from graphshift.filter.refine import Refinement
from graphshift.filter.spectral import Spectra, polar
from graphshift.filter.stiefel import StiefelProblem, cayley_step
from graphshift.filter.symmetric import Symmetry
from graphshift.filter.whitening import weigh_inputs, whitening_of
from tests.filter.cases import NODES, dense_roots, draw_filter, measure

STEP = 1e-6


@pytest.fixture(params=[NODES, NODES - 3], ids=["regular", "singular"])
def whitened(request):
    h = np.c_[np.arange(NODES) < request.param] * draw_filter()
    processes = measure(h, dense_roots(3), 1000)
    processes[0] = replace(processes[0], input_mean=np.ones(NODES), output_mean=h.sum(axis=1))
    inputs = weigh_inputs(processes)
    white = whitening_of(processes, [p.output_covariance for p in processes], inputs, double=True)
    return white, whiten_anchors(processes, [], inputs, white, 2.0)


def test_cayley_steps_stay_on_the_manifold_and_follow_the_gradient(whitened):
    white, anchors = whitened
    rng = np.random.default_rng(0)
    a, b = Spectra.of(white.a), Spectra.of(white.measured())
    problem = StiefelProblem.of(a, b, white.shares, anchors, anchors.targets[: white.rank])
    point = polar(rng.standard_normal((3, white.rank, NODES)))
    skew = rng.standard_normal((3, NODES, NODES))
    skew = skew - skew.mT

    moved = cayley_step(point, skew)
    assert np.allclose(moved @ moved.mT, np.eye(white.rank))
    filters = problem.consensus(moved)[1]
    assert np.allclose(filters @ white.a @ filters.mT, white.measured())  # Equation (5).

    up, down = (problem.slope(cayley_step(point, s * skew)).value for s in (STEP, -STEP))
    expected = np.vdot(problem.slope(point).gradient, skew)
    assert (up - down) / (2 * STEP) == pytest.approx(expected, rel=1e-5)


def test_the_refinement_gradient_matches_finite_differences(whitened):
    white, anchors = whitened
    refinement = Refinement.of(white, Spectra.of(white.measured()), anchors, None)
    point, change = np.random.default_rng(0).standard_normal((2, NODES + 1, NODES))
    up, down = (refinement.slope(point + s * change).value for s in (STEP, -STEP))
    expected = np.vdot(refinement.slope(point).gradient, change)
    assert (up - down) / (2 * STEP) == pytest.approx(expected, rel=1e-5)


def test_the_symmetric_projection_is_orthogonal(whitened):
    white, _ = whitened
    point = np.random.default_rng(0).standard_normal((NODES, NODES))
    nearest = Symmetry.of(white).project(point)
    h = white.filter(nearest)
    assert np.allclose(h, h.T)
    assert np.vdot(point - nearest, nearest) == pytest.approx(0, abs=1e-9)
