"""The identities that the matrix-free solver rests on."""

import cvxpy as cp
import numpy as np
import pytest

from graphshift.shift.anderson import Anderson
from graphshift.shift.commutator import Commutator
from graphshift.shift.costs import Norm
from graphshift.shift.region import Region
from tests.shift.cases import commutator, shifts


@pytest.mark.parametrize("shape", [np.asarray, np.tril, lambda h: h + h.T])
@pytest.mark.parametrize("seed", range(3))
def test_the_commutator_its_adjoint_and_its_metric(shape, seed):
    h, s, r = np.random.default_rng(seed).standard_normal((3, 6, 6))
    k = Commutator(shape(h))
    assert np.linalg.norm(k.apply(s)) * k.unit == pytest.approx(commutator(shape(h), s))
    assert np.vdot(k.apply(s), r) == pytest.approx(np.vdot(s, k.adjoint(r)))
    whitened = [(k.apply(e) / np.sqrt(k.metric)).ravel() for e in np.eye(36).reshape(36, 6, 6)]
    assert 0.8 < np.linalg.norm(whitened, 2) <= 1 + 1e-9


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("kind", ["l1", "frobenius", "max"])
def test_the_proximal_maps(kind, signed):
    rng = np.random.default_rng(0)
    point, prices = rng.standard_normal((4, 4)), rng.random((4, 4))
    region = Region.of(shifts(4, signed=signed), None)
    x = cp.Variable((4, 4), nonneg=not signed)
    cost = {
        "l1": cp.sum(cp.multiply(prices, cp.abs(x))),
        "frobenius": cp.sum_squares(x) / 2,
        "max": cp.max(cp.abs(x)),
    }[kind]
    objective = cp.Minimize(0.7 * cost + cp.sum_squares(x - point) / 2)
    cp.Problem(objective, [cp.diag(x) == 0]).solve(solver=cp.CLARABEL)
    assert Norm(kind, prices).prox(point, 0.7, region) == pytest.approx(x.value, abs=1e-4)


def test_anderson_mixing_solves_a_slow_linear_iteration():
    rates, fixed = np.linspace(0.5, 0.999, 6), np.arange(6.0)
    anderson, point = Anderson(np.ones(6)), np.zeros(6)
    for _ in range(25):
        point = anderson.mix(point, fixed + rates * (point - fixed))
    assert point == pytest.approx(fixed, abs=1e-6)
