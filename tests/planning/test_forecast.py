"""The planner's numbers: against closed forms, against their own laws, and against `infer`."""

import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.special import chdtri

import graphshift
from benchmarks.planning import recovers
from graphshift.errors import NotIdentifiableError, TooLargeError
from graphshift.filter.inputs import whiten_inputs
from graphshift.model.families import Polynomial
from graphshift.planning import patches, rehearsal
from graphshift.planning.forecast import forecast
from graphshift.planning.gap import spectral_gap
from graphshift.planning.records import PlanOptions, Proposal


@pytest.fixture(autouse=True)
def few_networks(monkeypatch):
    monkeypatch.setattr(rehearsal, "NETWORKS", 11)


def inputs(nodes=8, processes=4, seed=0):
    roots = np.random.default_rng(seed).standard_normal((processes, nodes, nodes))
    return list(roots @ roots.mT)


def codes(plan):
    return [advice.code for advice in plan.advice]


def test_a_lone_faint_edge_is_measured_like_a_regression_slope():
    """With y_1 = x_1 + c x_0, one sample gives c the z-score c sqrt(var x_0 / var x_1)."""
    variances = np.array([[4.0, 1, 2], [1, 2, 1], [3, 1, 5]])
    shift = np.zeros((3, 3))
    shift[1, 0] = 1
    family = Polynomial(np.array([1, 0.01]))
    z_scores, audible = rehearsal.measure(list(map(np.diag, variances)), shift, family, noise=0)
    expected = 0.01 * np.sqrt(np.sum(variances[:, 0] / variances[:, 1]))
    assert z_scores == pytest.approx([expected], rel=0.01)
    assert audible == 1


def test_the_odds_are_even_that_every_edge_passes():
    z_scores, cut = np.array([0.1, 0.11, 0.13, 0.5]), chdtri(1, 1e-5)
    samples = rehearsal.samples_to_pass(z_scores, cut)
    noise = np.random.default_rng(0).standard_normal((20_000, 4))
    passed = ((z_scores * np.sqrt(samples) + noise) ** 2 > cut).all(axis=1)
    assert passed.mean() == pytest.approx(0.5, abs=0.02)


def test_infer_fails_at_half_the_forecast_and_succeeds_at_twice():
    design, rng = inputs(seed=1), np.random.default_rng(0)
    guess = {"density": 0.25, "filter_family": "iir", "coupling": 0.03}
    samples = graphshift.plan(design, **guess).samples
    assert sum(recovers(design, guess, samples // 2, rng) for _ in range(3)) <= 1
    assert sum(recovers(design, guess, samples * 2, rng) for _ in range(3)) >= 2


def test_half_the_coupling_takes_four_times_the_samples():
    strong, weak = (graphshift.plan(inputs(), density=0.2, coupling=c) for c in (0.01, 0.005))
    assert weak.samples / strong.samples == pytest.approx(4, rel=0.15)
    assert codes(weak) == ["weak_edges"]


@pytest.mark.parametrize(
    ("harder", "limit"), [({"noise": 0.8}, "sensor_noise"), ({"weakest_edge": 0.01}, None)]
)
def test_a_harder_guess_takes_more_samples(harder, limit):
    easy, hard = (graphshift.plan(inputs(), density=0.2, **more) for more in ({}, harder))
    assert easy.least_samples < easy.samples < hard.samples < hard.safe_samples
    assert limit in (None, codes(hard)[0])


def test_the_size_of_the_inputs_does_not_matter():
    plain = graphshift.plan(inputs(), density=0.2, noise=0.1)
    for factor in (1e-300, 1e300):
        scaled = graphshift.plan([factor * c for c in inputs()], density=0.2, noise=0.1)
        assert scaled.samples == plain.samples


@pytest.mark.parametrize("diagonal", [False, True])
def test_a_patch_stands_for_the_whole_network(monkeypatch, diagonal):
    design = [np.diag(c[0] ** 2 + 10) if diagonal else c for c in inputs(nodes=32)]
    whole = graphshift.plan(design, density=0.05, coupling=0.02).samples
    monkeypatch.setattr(patches, "MAX_PATCH", 12)
    assert 0.6 < graphshift.plan(design, density=0.05, coupling=0.02).samples / whole < 1.6


def test_infer_refuses_below_the_least_samples():
    design = [c + 10 * np.eye(8) for c in inputs()]
    least = graphshift.plan(design, density=0.2).least_samples
    h = np.eye(8) + 0.5 * np.roll(np.eye(8), 1, axis=0)

    def infer(samples):
        return graphshift.infer(
            {"input_covariance": c, "output_covariance": h @ c @ h.T, "samples": samples}
            for c in design
        )

    assert infer(least).nodes
    with pytest.raises(NotIdentifiableError):
        infer(int(least / 1.2))


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        (inputs(processes=1), "One process"),
        ([k * inputs()[0] for k in (1, 2, 3)], "proportional"),
        ([[1, 2, 0], [3, 1, 0], [1, 1, 0]], "(at node '2')"),
        ([[1, 1, 5], [2, 2, 1], [3, 3, 3]], "same proportions"),
    ],
)
def test_inputs_that_cannot_identify_get_advice(design, cause):
    plan = graphshift.plan(design, density=0.3)
    assert (plan.identifiable, plan.samples, codes(plan)) == (False, None, ["not_identifiable"])
    assert cause in plan.summary()


def test_a_process_without_input_changes_little():
    plain = graphshift.plan(inputs(), density=0.2).samples
    padded = graphshift.plan([*inputs(), np.zeros(8)], density=0.2).samples
    assert padded == pytest.approx(plain, rel=0.3)


def test_risky_designs_are_named():
    assert "two_processes" in codes(graphshift.plan(inputs(processes=2), density=0.2))
    assert "extrapolated" in codes(graphshift.plan(inputs(), density=0.9))
    units = np.r_[1e-3, np.ones(7)]
    uneven = [c * np.outer(units, units) for c in inputs()]
    assert "input of 'a'" in graphshift.plan(uneven, nodes=list("abcdefgh"), density=0.2).summary()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_any_allowed_guess_gets_an_answer(seed):
    rng = np.random.default_rng(seed)
    plan = graphshift.plan(
        inputs(nodes=int(rng.choice([2, 3, 7])), processes=3, seed=seed),
        density=rng.choice([1e-9, 0.3, 1]),
        filter_family=("polynomial", "iir", "heat")[seed % 3],
        order=int(rng.choice([1, 4])),
        coupling=rng.choice([1e-4, 1, 10]),
        weakest_edge=rng.choice([1e-4, 1]),
        noise=rng.choice([0, 100]),
        false_edge_risk=rng.choice([1e-12, 0.999]),
    )
    if "out_of_reach" in codes(plan):
        assert plan.samples is None
    else:
        assert plan.least_samples <= plan.samples <= plan.safe_samples


def test_a_plan_past_the_limit_is_refused_before_any_work():
    with pytest.raises(TooLargeError, match="3 processes of 2,000 nodes"):
        forecast(Proposal(tuple(map(str, range(2000))), [None] * 3), PlanOptions(density=0.1))


def test_the_gap_is_that_of_the_whole_operator():
    covariances = inputs(nodes=5, processes=3)
    whitened = whiten_inputs(covariances, None)
    roots = [sqrtm(a).real for a in whitened.covariances]
    whole = sum(s * np.kron(r, r) for s, r in zip(whitened.shares, roots, strict=True))
    second, first = np.linalg.eigvalsh(whole)[-2:]
    assert spectral_gap(covariances, seed=0) == pytest.approx(first - second, abs=1e-4)
