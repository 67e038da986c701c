"""Samples as the readers hand them over: a page at a time, each row with what is known of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Indices


@dataclass(frozen=True, kw_only=True, eq=False)
class Page:
    """P consecutive rows. Conditions, runs and levels are numbered from 0 as they appear."""

    values: Array
    """P x W: the nodes, and then any inputs. NaN is a gap."""
    condition: Indices
    """P. Of a series, its group."""
    run: Indices
    """P: rows with one number share a baseline."""
    levels: tuple[Indices, ...]
    """P for each kind of batch."""
    covariates: Array
    """P x K numbers to adjust for."""
    time: Array | None


Pages = Callable[[], Iterator[Page]]
"""Reads all the pages, as often as it is called."""


def members(codes: Indices) -> Iterator[tuple[int, Indices | slice]]:
    """Each code that occurs, and its places in rising order."""
    if len(codes) and codes.min() == codes.max():
        yield int(codes[0]), slice(None)
    elif len(codes):
        order = np.argsort(codes, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            yield int(codes[places[0]]), places
