"""Method two_step, from the front door."""

import numpy as np
import pytest

from graphshift import Process, infer
from graphshift.errors import InvalidInputError, TimeLimitError, TooLargeError
from graphshift.simulate import diffuse, edge_f1, random_filter, shift_error, simulate
from tests.shift.cases import SETS, graph, known

TRUTH = graph(12, seed=1)
UNDIRECTED = graph(12, seed=1, symmetric=True)


def two_step(*arguments, **options):
    return infer(*arguments, method="two_step", **options)


@pytest.mark.parametrize("kind", ["fir", "iir", "heat"])
def test_exact_covariances_give_the_graph_on_the_scale_max(kind):
    drawn = simulate(TRUTH, kind, samples=None)
    result = two_step(drawn.processes, scale="max")
    assert result.shift == pytest.approx(drawn.shift / TRUTH.max(), abs=1e-4)
    assert edge_f1(result.shift, TRUTH) == 1
    assert result.verdict == "reliable"


@pytest.mark.parametrize("name", SETS)
def test_every_shift_type_comes_back_from_covariances(name):
    truth, h = known(SETS[name], seed=2)
    result = two_step(diffuse(h, samples=None), cost="l0", **SETS[name])
    assert shift_error(result.shift, truth) < 1e-4


def test_sampled_data_are_doubtful_and_report_their_epsilon():
    result = two_step(simulate(TRUTH, observations=False).processes)
    assert result.verdict == "doubtful"
    assert result.provenance["options"]["epsilon"] > 0
    assert all(edge.std_error is None for edge in result.edges)


def test_the_scale_first_column():
    result = two_step(filter=random_filter(TRUTH), scale="first_column")
    assert result.shift == pytest.approx(TRUTH / TRUTH[:, 0].sum(), abs=1e-5)


def test_a_first_node_that_drives_nothing_leaves_the_scale_max():
    truth = TRUTH * (np.arange(12) > 0)
    processes = simulate(truth, samples=10**6, observations=False).processes
    result = two_step(processes, scale="first_column", cost="l0")
    assert result.shift == pytest.approx(truth / truth.max(), abs=0.05)
    assert "drives nothing" in result.provenance["repairs"][0]


@pytest.mark.parametrize("weight", [0.2, -0.2])
def test_the_scale_natural(weight):
    h = np.linalg.inv(np.eye(12) - weight * TRUTH)
    for data in ({"filter": h}, {"processes": diffuse(3 * h, samples=None)}):
        assert two_step(**data, scale="natural").shift == pytest.approx(weight * TRUTH, abs=1e-5)


def test_the_scale_natural_finds_self_loops_of_a_known_filter():
    truth = 0.15 * TRUTH + np.diag(0.1 + 0.2 * (np.arange(12) % 3 == 0))
    h = np.linalg.inv(np.eye(12) - truth)
    result = two_step(filter=h, scale="natural", self_loops=True, cost="l0")
    assert result.shift == pytest.approx(truth, abs=1e-5)


@pytest.mark.parametrize("samples", [None, 100_000])
def test_white_input_gives_an_undirected_graph_from_one_covariance(samples):
    h = random_filter(UNDIRECTED, seed=1)
    rng = np.random.default_rng(0)
    covariance = np.cov(h @ rng.standard_normal((12, samples))) if samples else h @ h
    process = Process(output_covariance=covariance, samples=samples)
    result = two_step([process], input_model="white", cost="l0")
    assert edge_f1(result.shift, UNDIRECTED) == 1
    assert (result.shift == result.shift.T).all()


def test_a_symmetric_filter_with_coloured_inputs():
    processes = simulate(UNDIRECTED, processes=2, samples=None).processes
    assert shift_error(two_step(processes, symmetric=True).shift, UNDIRECTED) < 1e-5


def test_paired_inputs_of_one_process():
    inputs = np.random.default_rng(0).standard_normal((40, 12))
    process = Process(inputs=inputs, observations=inputs @ random_filter(TRUTH).T)
    assert shift_error(two_step([process]).shift, TRUTH) < 1e-5


def test_progress_rises_and_the_time_limit_holds():
    processes, fractions = simulate(TRUTH, observations=False).processes, []
    two_step(processes, cost="l0", progress=lambda _, fraction: fractions.append(fraction))
    assert fractions == sorted(fractions)
    assert 0.5 < fractions[-1] <= 1
    with pytest.raises(TimeLimitError):
        two_step(filter=random_filter(TRUTH), time_limit=1e-9)


def test_a_large_problem_is_refused_before_its_filter_is_fitted():
    stages = []
    process = Process(input_covariance=np.ones(301), output_covariance=np.eye(301))
    with pytest.raises(TooLargeError, match="method joint"):
        two_step([process], progress=lambda stage, _: stages.append(stage))
    assert not stages


def test_data_that_the_paper_does_not_cover_are_refused():
    with pytest.raises(InvalidInputError, match="cannot take a series"):
        two_step(series=np.random.default_rng(0).standard_normal((50, 3)))
