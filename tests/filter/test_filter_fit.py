from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag

from graphshift.filter import Stop, fit_filter
from graphshift.simulate import filter_error, random_graph
from tests.filter.cases import (
    NODES,
    dense_roots,
    diagonal_roots,
    draw_filter,
    measure,
    pair,
    signed_error,
)

KINDS = ["fir", "iir"]


@pytest.mark.parametrize("kind", KINDS)
def test_exact_covariances_give_the_exact_filter(kind):
    for seed in range(100):
        h = draw_filter(kind, nodes=20, seed=seed)
        fit = fit_filter(measure(h, dense_roots(3 + seed % 8, 20, seed)))
        assert filter_error(fit.filter, h) < 1e-8
        assert fit.stop is Stop.CONVERGED
        assert not fit.signs_guessed


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_sampled_covariances_give_the_filter_and_its_inverse(kind, refine):
    h = draw_filter(kind, nodes=32)
    done = []
    fit = fit_filter(
        measure(h, dense_roots(nodes=32), 10_000),
        refine=refine,
        progress=lambda _, f: done.append(f),
    )
    assert filter_error(fit.filter, h) < 0.035
    assert filter_error(np.linalg.inv(fit.filter), np.linalg.inv(h)) < 0.05
    assert 0.005 < fit.stiefel_residual < 0.1
    assert np.trace(fit.filter) > 0
    assert fit.unmeasured is None
    assert done == sorted(done)
    assert 0.5 < done[-1] <= 1


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([dense_roots, diagonal_roots]))
def test_units_and_node_order_only_transform_the_filter(seed, roots):
    rng = np.random.default_rng(seed)
    change = np.diag(10 ** rng.uniform(-3, 3, NODES))[rng.permutation(NODES)]
    processes = measure(draw_filter(seed=seed), roots(seed=seed), 10_000, noise=0.001)
    changed = [
        replace(
            p,
            input_covariance=change @ p.input_covariance @ change.T,
            covariance=change @ p.output_covariance @ change.T,
        )
        for p in processes
    ]
    restored = np.linalg.solve(change, fit_filter(changed).filter @ change)
    # The solver stops once its steps are lost in the sampling error, which is 2e-2.
    assert signed_error(restored, fit_filter(processes).filter) < 3e-3


@pytest.mark.parametrize(
    ("roots", "samples", "noise"),
    [
        (dense_roots(), 10_000, 0.01),
        ([root[:, :8] for root in dense_roots()], 10_000, 0),
        ([10.0 ** (2 * k - 4) * root for k, root in enumerate(dense_roots())], 10_000, 0),
        ([a * r for a, r in zip([1, 1, 1, 0.03, 1e-3], dense_roots(), strict=True)], 10_000, 0.01),
        (dense_roots(), [10**6, 10**4, 10**4, 300, 10], 0),
    ],
    ids=["noise", "singular inputs", "amplitudes", "drowned processes", "sample counts"],
)
def test_uneven_data_still_give_the_filter(roots, samples, noise):
    h = draw_filter()
    assert filter_error(fit_filter(measure(h, roots, samples, noise)).filter, h) < 0.05


@pytest.mark.parametrize(("samples", "bound"), [(None, 1e-7), (10_000, 0.06)])
@pytest.mark.parametrize("h0", [0, 0.001])
def test_a_singular_filter_is_found_and_reported(h0, samples, bound):
    shift = random_graph("dag", NODES, 0.15, seed=1)
    h = h0 * np.eye(NODES) + 0.7 * shift + 0.4 * shift @ shift
    fit = fit_filter(measure(h, dense_roots(), samples))
    assert filter_error(fit.filter, h) < bound
    assert fit.unmeasured


@pytest.mark.parametrize(
    ("recording", "words"),
    [
        (np.diag(np.arange(NODES) != 3), "(at node 3)"),
        (np.eye(NODES)[[5, *range(1, NODES)]], "(at nodes 0, 5)"),
        (np.eye(NODES) - 1 / NODES, f"7 and {NODES - 8} more"),
    ],
)
def test_silent_output_directions_are_named(recording, words):
    h = recording @ draw_filter()
    fit = fit_filter(measure(h, dense_roots(), 10_000))
    assert words in fit.unmeasured
    assert filter_error(fit.filter, h) < 0.03


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("graph", ["erdos_renyi", "scale_free", "ring", "dag", "disconnected"])
@pytest.mark.parametrize(
    ("roots", "samples"),
    [
        (dense_roots(2), 10**6),
        (diagonal_roots(), 10**4),
        ([block_diag(r[:8, :8], r[8:, 8:]) for r in dense_roots()], 10**4),
    ],
    ids=["two processes", "diagonal", "blocks"],
)
def test_sparsity_settles_open_signs(roots, samples, graph, kind):
    h = draw_filter(kind, graph)
    processes = measure(h, roots, samples)
    fit = fit_filter(processes)
    assert fit.signs_guessed
    assert min(filter_error(guess, h) for guess in (fit.filter, *fit.rivals)) < 0.07
    for rival in fit.rivals:
        cx, cy = processes[0].input_covariance, processes[0].output_covariance
        assert signed_error(rival @ cx @ rival.T, cy) < 0.1
        assert filter_error(rival, fit.filter) > 1e-6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_symmetric_filter_needs_only_one_process(count, kind):
    h = draw_filter(kind, "undirected", 24)
    fit = fit_filter(measure(h, dense_roots(count, 24)), symmetric=True)
    assert filter_error(fit.filter, h) < 1e-7
    assert np.array_equal(fit.filter, fit.filter.T)


def with_means(h, processes):
    means = np.random.default_rng(1).standard_normal((len(processes), len(h)))
    return [
        replace(p, input_mean=x, output_mean=h @ x) for p, x in zip(processes, means, strict=True)
    ]


@pytest.mark.parametrize("covariance", [None, np.eye(NODES)])
def test_means_of_full_rank_give_the_filter_and_its_sign(covariance):
    h = -draw_filter()
    processes = with_means(h, measure(h, [np.eye(NODES)] * NODES))
    fit = fit_filter([replace(p, input_covariance=covariance) for p in processes])
    assert signed_error(fit.filter, h) < 1e-8
    assert fit.sign_fixed


@pytest.mark.parametrize("roots", [dense_roots(), dense_roots(2), diagonal_roots()])
def test_a_few_means_settle_every_sign(roots):
    h = -draw_filter()
    fit = fit_filter(with_means(h, measure(h, roots, 10**6)))
    assert signed_error(fit.filter, h) < 0.02
    assert fit.sign_fixed
    assert not fit.signs_guessed


def test_a_larger_beta_fits_the_means_more_closely():
    h = draw_filter()
    processes = with_means(h, measure(h, dense_roots(), 1000))
    fits = [fit_filter(processes, beta=beta, refine=False) for beta in (0.01, 1, 1000)]
    loose, middle, tight = (
        signed_error(fit.filter @ processes[0].input_mean, processes[0].output_mean) for fit in fits
    )
    assert loose > middle > 10 * tight
    assert fits[-1].beta == 1000


@pytest.mark.parametrize(("noise", "bound"), [(0, 1e-8), (0.01, 0.005)])
def test_one_paired_process_is_enough(noise, bound):
    h = -draw_filter()
    fit = fit_filter([pair(h, np.eye(NODES), 500, noise)])
    assert signed_error(fit.filter, h) < bound
    assert fit.sign_fixed


def test_pairs_of_low_rank_sharpen_what_covariances_determine():
    h = -draw_filter()
    root = dense_roots(seed=9)[0][:, :4]
    fit = fit_filter([*measure(h, dense_roots(), 10_000), pair(h, root, 10_000, 0.001)])
    assert signed_error(fit.filter, h) < 0.02
    assert signed_error(fit.filter @ root, h @ root) < 1e-3
