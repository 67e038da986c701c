import numpy as np
import pytest

from graphshift.filter import Stop
from graphshift.initial import commutator
from graphshift.initial.commutator import CommutatorSearch, Preconditioner
from graphshift.initial.lbfgs import descend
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

    def check(objective, start, **_):
        point = (weights * links).astype(start.dtype)
        gradient = objective(point)[1]
        step = 2e-3 * gradient / np.linalg.norm(gradient)
        slope = (objective(point + step)[0] - objective(point - step)[0]) / 2
        checked.append(slope / np.vdot(gradient, step))
        return start, Stop.CONVERGED

    monkeypatch.setattr(commutator, "descend", check)
    search = CommutatorSearch(Preconditioner(H), space, links, signed, lambda: None)
    (search.cover if isinstance(stage, tuple) else search.polish)(np.abs(H), stage)
    assert checked == pytest.approx([1], rel=0.03)


@pytest.mark.parametrize(("steps", "stop"), [(1, Stop.STEP_LIMIT), (200, Stop.CONVERGED)])
def test_lbfgs_projects_and_says_why_it_stopped(steps, stop):
    target = np.random.default_rng(0).standard_normal((4, 4))
    found, why = descend(
        lambda x: (np.sum((x - target) ** 2), 2 * (x - target)),
        np.ones((4, 4)),
        non_negative=True,
        steps=steps,
        least_fall=1e-12,
    )
    assert why is stop
    assert np.allclose(found, target.clip(min=0), atol=1e-4) == (stop is Stop.CONVERGED)
