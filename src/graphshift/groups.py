"""Which edges differ between the networks of several groups."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError
from graphshift.estimate import Estimate
from graphshift.inference.combine import scale_between
from graphshift.inference.equations import q_values
from graphshift.model.settings import Settings
from graphshift.record import Difference

RATE = 0.05  # Of false differences among those listed; if none is real, the chance of listing any.
MAX_GROUPS = 50  # Each is a fit of its own, made twice.


def groups_of(data: Dataset, column: str) -> dict[str, Dataset]:
    """The conditions of each group, in the order of the groups' names."""
    labels = sorted({c.group for c in data.conditions if c.group is not None})
    if not 2 <= len(labels) <= MAX_GROUPS:
        raise InvalidInputError(
            f"options, by: the column {column[:80]!r} has {len(labels)} groups, but 2 to "
            f"{MAX_GROUPS} can be compared."
        )
    return {
        label: replace(
            data, conditions=tuple(c for c in data.conditions if c.group in (label, None))
        )
        for label in labels
    }


def differences(
    estimates: Mapping[str, Estimate],
    overall: Estimate,
    nodes: tuple[str, ...],
    settings: Settings,
    refit: Callable[[str, Settings], Estimate],
) -> tuple[Difference, ...]:
    """Cochran's test that each edge has one weight, with every group refitted on the same edges.

    On their own supports the groups would differ wherever one of them chose another stand-in.
    """
    assert overall.score is not None
    edges = np.any([estimate.edges for estimate in estimates.values()], axis=0)
    mutual = np.any([e.arrows & e.arrows.T for e in estimates.values()], axis=0)
    lead = overall.score - overall.score.T + np.tri(len(nodes)) * np.finfo(float).eps ** 0.5
    edges &= mutual | ~edges.T | (lead > 0) | settings.shifts.symmetric
    if not edges.any():
        return ()
    shifts = replace(
        settings.shifts, required=edges, forbidden=~edges & ~np.eye(len(nodes), dtype=bool)
    )
    fits = [refit(label, replace(settings, shifts=shifts)) for label in estimates]
    if not all(fit.is_natural for fit in fits):
        fits = [fit.scaled(scale_between(fits[0], fit)) for fit in fits]
    at = np.nonzero(np.tril(edges) if settings.shifts.symmetric else edges)
    weights = np.array([fit.weight[at] for fit in fits if fit.weight is not None])
    errors = np.array([fit.std_error[at] for fit in fits if fit.std_error is not None])
    precision = np.nan_to_num(errors**-2.0) + np.finfo(float).tiny
    spread = np.sum(precision * (weights - np.average(weights, 0, precision)) ** 2, axis=0)
    q = q_values(chdtrc(len(fits) - 1, spread), len(spread))
    return tuple(
        Difference(
            nodes[at[1][k]],
            nodes[at[0][k]],
            dict(zip(estimates, weights[:, k].tolist(), strict=True)),
            float(q[k]),
        )
        for k in np.argsort(q, kind="stable")
        if q[k] < RATE
    )
