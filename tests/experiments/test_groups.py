import numpy as np
import pandas as pd
import pytest

import graphshift
from graphshift.errors import InvalidInputError


def two_groups(seed, weight):
    rng, frames = np.random.default_rng(seed), []
    for group, own in (("healthy", 0.6), ("ill", weight)):
        h = np.linalg.inv(np.eye(4) - np.diag([0.6, own, 0.6], -1))
        rows = rng.exponential(size=(1500, 4)) @ h.T - 1
        frames.append(pd.DataFrame(rows, columns=list("abcd")).assign(status=group))
    return pd.concat(frames, ignore_index=True)


@pytest.mark.parametrize("weight", [0.3, 0.0])
def test_the_edge_that_differs_is_found_and_stored(weight, tmp_path):
    result = graphshift.infer(table=two_groups(0, weight), by="status")
    (difference,) = result.differences
    assert (difference.source, difference.target) == ("b", "c")
    assert difference.weights == pytest.approx({"healthy": 0.6, "ill": weight}, abs=0.07)
    assert [len(group.edges) for group in result.groups.values()] == [3, 2 + bool(weight)]
    assert "Edges that differ (1): b -> c." in result.summary()
    for name in ("saved.json", "saved.npz"):
        result.save(tmp_path / name)
        again = graphshift.Result.load(tmp_path / name)
        assert again.differences == result.differences
        np.testing.assert_array_equal(again.groups["ill"].score, result.groups["ill"].score)


def test_groups_with_one_network_seldom_differ():
    results = [graphshift.infer(table=two_groups(seed, 0.6), by="status") for seed in range(6)]
    assert sum(bool(result.differences) for result in results) <= 1
    assert all(len(result.edges) == 3 for result in results)


def test_one_group_is_refused():
    with pytest.raises(InvalidInputError, match="'status' has 1 groups"):
        graphshift.infer(table=two_groups(0, 0.6).assign(status="ill"), by="status")
