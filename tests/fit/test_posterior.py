"""The posterior over one move, against a sum over every support."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import graphshift
from graphshift.constraints import settings_of
from graphshift.inference.equations import edges_of, q_values, row_posterior
from graphshift.inference.posterior import Exchanges, averaged, log_odds
from graphshift.model.equations import Equations

odds = st.floats(0.1, 30)


def exchange(gain):
    return Exchanges(np.array([0]), np.array([1]), np.array([gain]))


@settings(derandomize=True, max_examples=30)
@given(odds, odds)
def test_unrelated_links_keep_their_own_odds(present, absent):
    toggles = np.array([present, -absent])
    found = log_odds(np.array([True, False]), toggles, exchange(-absent - present))
    np.testing.assert_allclose(found, toggles, atol=1e-6)


@settings(derandomize=True, max_examples=30)
@given(st.floats(-8, 0))
def test_two_links_that_stand_in_for_each_other_share_one_chance(gain):
    found = expit(log_odds(np.array([True, False]), np.array([40.0, -40.0]), exchange(gain)))
    np.testing.assert_allclose(found, [expit(-gain), expit(gain)], atol=1e-6)


def test_rival_fits_are_averaged_as_chances():
    scores = [np.array([[50.0, 50.0]]), np.array([[-50.0, 50.0]])]
    np.testing.assert_allclose(expit(averaged(scores, [0, np.log(3)])), [[0.25, 1]])


def test_q_values_are_benjamini_and_hochbergs():
    np.testing.assert_allclose(
        q_values(np.array([0.04, 0.001, 0.03]), 10), [0.4 / 3, 0.01, 0.4 / 3]
    )


def regressions(x, y, **fields):
    n = x.shape[1]
    lags, samples = np.ones(n, dtype=int), np.full(n, float(len(x)))
    equations = Equations(
        regressors=x, responses=y, sources=np.arange(n), lags=lags, samples=samples, **fields
    )
    chosen = settings_of(tuple(map(str, range(n))), graphshift.Options())
    return edges_of(row_posterior(equations, chosen), equations, chosen)


@pytest.mark.parametrize("weighted", [False, True])
def test_weights_and_errors_are_those_of_least_squares(weighted):
    rng = np.random.default_rng(0)
    x, weights = rng.standard_normal((400, 4)), rng.uniform(0.2, 5, (400, 4)) ** weighted
    y = rng.standard_normal((400, 4)) / np.sqrt(weights)
    y[:, 0] += x[:, 1] - 0.5 * x[:, 2]
    found = regressions(x, y, weights=weights if weighted else None)
    root = np.sqrt(weights[:, :1])
    slopes, squares, *_ = np.linalg.lstsq(x[:, 1:3] * root, y[:, 0] * root[:, 0])
    errors = np.sqrt(
        squares / 398 * np.linalg.inv((x * weights[:, :1]).T[1:3] @ x[:, 1:3]).diagonal()
    )
    assert np.argwhere(found.edges).tolist() == [[0, 1], [0, 2]]
    np.testing.assert_allclose(found.shift[0, 1:3], slopes, rtol=1e-9)
    np.testing.assert_allclose(found.std_error[0, 1:3], errors, rtol=1e-9)


def test_a_source_with_a_near_copy_is_not_listed():
    rng = np.random.default_rng(1)
    x, y = rng.standard_normal((2, 200, 4))
    x[:, 2] = x[:, 1] + 1e-3 * x[:, 2]
    y[:, 0] += x[:, 1]
    found = regressions(x, y)
    chances = expit(found.score[0, 1:3])
    assert chances.sum() == pytest.approx(1, abs=0.3)
    assert chances.max() < 0.9
    assert not found.edges.any()


def test_one_coincidence_is_no_edge():
    for robust, seed in product((False, True), range(2)):
        x, y = 0.01 * np.random.default_rng(seed).standard_normal((2, 500, 3))
        x[[7, 99], 1] = y[7, 0] = 1
        assert regressions(x, y, heteroscedastic=robust).edges[0, 1] != robust
