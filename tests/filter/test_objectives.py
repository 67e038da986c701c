from dataclasses import replace

import numpy as np
import pytest

from graphshift.filter.anchors import whiten_anchors
from graphshift.filter.frame import weigh_inputs, whiten_frame
from graphshift.filter.refine import Refinement
from graphshift.filter.spectral import Spectra, polar
from graphshift.filter.stiefel import StiefelProblem, cayley_step
from graphshift.filter.symmetric import Symmetry
from tests.filter.cases import NODES, dense_roots, draw_filter, measure

STEP = 1e-6


@pytest.fixture(params=[NODES, NODES - 3], ids=["regular", "singular"])
def whitened(request):
    h = np.c_[np.arange(NODES) < request.param] * draw_filter()
    processes = measure(h, dense_roots(3), 1000)
    processes[0] = replace(processes[0], input_mean=np.ones(NODES), output_mean=h.sum(axis=1))
    inputs = weigh_inputs(processes)
    frame = whiten_frame(processes, [p.output_covariance for p in processes], inputs, double=True)
    return frame, whiten_anchors(processes, [], inputs, frame, 2.0)


def test_cayley_steps_stay_on_the_manifold_and_follow_the_gradient(whitened):
    frame, anchors = whitened
    rng = np.random.default_rng(0)
    a, b = Spectra.of(frame.a), Spectra.of(frame.measured())
    problem = StiefelProblem.of(a, b, frame.shares, anchors, anchors.targets[: frame.rank])
    point = polar(rng.standard_normal((3, frame.rank, NODES)))
    skew = rng.standard_normal((3, NODES, NODES))
    skew = skew - skew.mT

    moved = cayley_step(point, skew)
    assert np.allclose(moved @ moved.mT, np.eye(frame.rank))
    filters = problem.consensus(moved)[1]
    assert np.allclose(filters @ frame.a @ filters.mT, frame.measured())  # Equation (5).

    up, down = (problem.slope(cayley_step(point, s * skew)).value for s in (STEP, -STEP))
    expected = np.vdot(problem.slope(point).gradient, skew)
    assert (up - down) / (2 * STEP) == pytest.approx(expected, rel=1e-5)


def test_the_refinement_gradient_matches_finite_differences(whitened):
    frame, anchors = whitened
    refinement = Refinement.of(frame, Spectra.of(frame.measured()), anchors, None)
    point, change = np.random.default_rng(0).standard_normal((2, NODES + 1, NODES))
    up, down = (refinement.slope(point + s * change).value for s in (STEP, -STEP))
    expected = np.vdot(refinement.slope(point).gradient, change)
    assert (up - down) / (2 * STEP) == pytest.approx(expected, rel=1e-5)


def test_the_symmetric_projection_is_orthogonal(whitened):
    frame, _ = whitened
    point = np.random.default_rng(0).standard_normal((NODES, NODES))
    nearest = Symmetry.of(frame).project(point)
    h = frame.filter(nearest)
    assert np.allclose(h, h.T)
    assert np.vdot(point - nearest, nearest) == pytest.approx(0, abs=1e-9)
