import numpy as np
import pytest

from graphshift.filter import Stop
from graphshift.initial import commutator, lbfgs
from graphshift.initial.commutator import CommutatorSearch, Preconditioner
from graphshift.model.space import Space
from graphshift.simulate import random_filter, random_graph

NODES = 7
H = random_filter(random_graph(nodes=NODES, density=0.3, seed=1))


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(("symmetric", "balanced"), [(False, False), (True, False), (False, True)])
@pytest.mark.parametrize("stage", [(1.5,), (3.0, 6.0), 2, 3, 4])
def test_the_gradient_is_that_of_the_objective(monkeypatch, stage, symmetric, balanced, signed):
    links = np.tri(NODES, k=-1, dtype=bool) if symmetric else ~np.eye(NODES, dtype=bool)
    space = Space(links, np.zeros_like(links), symmetric, balanced, may_be_negative=True)
    weights = np.random.default_rng(3).uniform(0.05, 0.2, (NODES, NODES))
    checked = []

    def check(objective, start, links, signed):
        point = (weights * links).astype(start.dtype)
        gradient = objective(point)[1] * links
        step = 2e-3 * gradient / np.linalg.norm(gradient)
        slope = (objective(point + step)[0] - objective(point - step)[0]) / 2
        checked.append(slope / np.vdot(gradient, step))
        return start, Stop.CONVERGED

    monkeypatch.setattr(commutator, "descend", check)
    search = CommutatorSearch(Preconditioner(H), space, links, signed, lambda: None)
    (search.cover if isinstance(stage, tuple) else search.polish)(np.abs(H), stage)
    assert checked == pytest.approx([1], rel=0.03)


@pytest.mark.parametrize(("steps", "stop"), [(1, Stop.STEP_LIMIT), (200, Stop.CONVERGED)])
def test_the_descent_keeps_to_links_and_signs_and_says_why_it_stopped(monkeypatch, steps, stop):
    monkeypatch.setattr(lbfgs, "STEPS", steps)
    target, links = np.random.default_rng(0).standard_normal((4, 4)), ~np.eye(4, dtype=bool)
    found, why = lbfgs.descend(
        lambda x: (np.sum((x - target) ** 2), 2 * (x - target)),
        np.ones((4, 4)),
        links,
        signed=False,
    )
    assert why is stop
    assert np.allclose(found, target.clip(min=0) * links, atol=1e-3) == (stop is Stop.CONVERGED)
