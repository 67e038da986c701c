import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

import graphshift
from benchmarks.experiments.draws import graph
from graphshift.data.rounding import rounding_steps
from graphshift.errors import InvalidInputError, NotIdentifiableError
from graphshift.simulate.signals import random_filter
from tests.experiments.checks import assert_model_holds, assert_recovered


def significant_digits(h, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(h)


SPOILT = {
    "exact": lambda h: h,
    "decimals": lambda h: h.round(3),
    "digits": lambda h: significant_digits(h, 4),
    "single": lambda h: h.astype(np.float32),
    "noise": lambda h: h + 1e-3 * default_rng(0).standard_normal(h.shape),
    "small gain": lambda h: 1e-12 * h,
    "negative gain": lambda h: -1e9 * h,
}


@pytest.mark.parametrize("spoil", SPOILT)
@pytest.mark.parametrize("kind", ["fir", "iir", "heat"])
def test_a_filter_gives_its_network_as_people_save_it(kind, spoil):
    shift = graph(default_rng(1), 15, 0.15)
    result = graphshift.infer(filter=SPOILT[spoil](random_filter(shift, kind, seed=3)))
    assert_recovered(result, shift, 0.01)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["fir", "iir"])
def test_nodes_may_have_units_of_their_own(kind, seed):
    rng = default_rng(seed)
    shift, units = graph(rng, 15, 0.15), 10 ** rng.uniform(-3, 3, 15)
    result = graphshift.infer(filter=units[:, None] * random_filter(shift, kind, seed=rng) / units)
    assert_recovered(result, units[:, None] * shift / units, 1e-6)


@pytest.mark.parametrize(("decimals", "error"), [(17, 1e-10), (5, 1e-4)])
def test_a_dense_leontief_inverse_gives_its_direct_requirements(tmp_path, decimals, error):
    rng, labels = default_rng(0), [f"{k:02}" for k in range(1, 21)]
    direct = rng.uniform(0.005, 0.05, (20, 20)) * (rng.random((20, 20)) < 0.7)
    total = pd.DataFrame(np.linalg.inv(np.eye(20) - direct), labels, labels)
    total.to_csv(tmp_path / "total.csv", float_format=f"%.{decimals}f", index_label="product")
    result = graphshift.infer(filter=tmp_path / "total.csv", filter_family="iir", scale="natural")
    assert result.nodes == tuple(labels)
    assert result.verdict == "reliable"
    np.testing.assert_array_equal(result.shift != 0, direct != 0)
    np.testing.assert_allclose(result.shift, direct, atol=error)


@pytest.mark.parametrize("filter", [[[1, 0], [0.01, 1]], [[1, 0.2], [0.5, 3]]])
def test_two_nodes_are_enough(filter):
    result = graphshift.infer(filter=filter, scale="natural")
    np.testing.assert_allclose(result.shift, np.eye(2) - np.linalg.inv(filter), atol=1e-9)
    assert_model_holds(result)


def test_a_matrix_that_is_no_filter_is_doubted():
    assert graphshift.infer(filter=default_rng(1).standard_normal((7, 7))).verdict == "doubtful"


def test_a_filter_of_zeros_or_in_an_absurd_unit_is_refused():
    with pytest.raises(NotIdentifiableError, match="every entry is zero"):
        graphshift.infer(filter=np.zeros((3, 3)))
    with pytest.raises(InvalidInputError, match=r"largest entry is 1e\+200"):
        graphshift.infer(filter=1e200 * np.tri(3))


@pytest.mark.parametrize("digits", range(2, 9))
def test_the_rounding_is_read_off_the_digits(digits):
    h = np.eye(8) + default_rng(digits).normal(0, 0.2, (8, 8))
    assert np.median(rounding_steps(h.round(digits))) == pytest.approx(10.0**-digits)
    rounded = significant_digits(h, digits)
    assert (abs(rounded - h) <= rounding_steps(rounded) / 2).all()
    assert rounding_steps(rounded).max() == pytest.approx(10.0 ** (1 - digits))
    assert not rounding_steps(h).any()
