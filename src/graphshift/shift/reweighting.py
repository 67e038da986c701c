"""The cost l0, as a series of l1 programs that price each entry by the last answer."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array
from graphshift.model.scale import edge_sizes
from graphshift.shift.costs import Norm
from graphshift.shift.region import Region

FAINT = 0.01  # Of the largest edge: an absent edge is priced as if it were this large.


def reweighted(x: Array) -> Norm:
    """The l1 norm that, near this X, counts its entries."""
    return Norm("l1", 1 / (_sizes(x) + FAINT))


def soft_count(x: Array) -> float:
    """The number of entries of X, softened: what reweighting descends on."""
    return float(np.log1p(_sizes(x) / FAINT).sum())


def strong_edges_only(region: Region, x: Array) -> Region:
    """The region without the edges of X that lie below the widest gap in their sizes."""
    sizes = edge_sizes(_sizes(x))
    ranked = np.sort(sizes, axis=None)
    cut = ranked[np.diff(np.log(ranked + FAINT)).argmax()]
    weak = (sizes <= cut) & ~region.shifts.required & ~np.eye(len(x), dtype=bool)
    return replace(
        region, lower=np.where(weak, 0.0, region.lower), upper=np.where(weak, 0.0, region.upper)
    )


def _sizes(x: Array) -> Array:
    return np.asarray(np.abs(x) / edge_sizes(x).max())
