"""Plain words for directions in which the data have no variance."""

import re
from collections.abc import Sequence

import numpy as np

from graphshift.aliases import Array

LISTED_NODES = 8  # More would bury the message.
INVOLVED = 0.01  # A node takes part in a subspace if it has this part of the largest share.
COPY = 1e-10  # One less the correlation of two columns that are the same up to round-off.
SILENT = 1e-20  # The relative variance of a constant column, once its mean is subtracted.
BALANCED = 1e-7  # The relative variance of a sum of columns that was zero before rounding.


def name_nodes(directions: Array) -> str:
    """The nodes, counted from 0, at which the orthonormal columns of `directions` lie."""
    shares = np.sum(directions**2, axis=1)
    return _list(np.flatnonzero(shares > INVOLVED * shares.max()).tolist())


def _list(nodes: list[int]) -> str:
    listed = ", ".join(map(str, nodes[:LISTED_NODES]))
    rest = f" and {len(nodes) - LISTED_NODES} more" if len(nodes) > LISTED_NODES else ""
    return f"node{'s' * (len(nodes) > 1)} {listed}{rest}"


def with_labels(message: str, labels: Sequence[str]) -> str:
    """The message with each list of positions replaced by the labels of those nodes."""

    def label(found: re.Match[str]) -> str:
        return ", ".join(repr(labels[int(position)]) for position in found[0].split(", "))

    return re.sub(r"(?:(?<=at node )|(?<=at nodes ))\d+(, \d+)*", label, message)


def describe_unmeasured(pooled: Array, unit: Array, silent: Array) -> str | None:
    """Say what is wrong with outputs whose covariance, in common units, is `pooled`.

    The columns of `silent` are the directions that have no variance.
    """
    variances = pooled.diagonal()
    constant = variances <= SILENT * variances.max()
    scale = np.sqrt(np.where(constant, np.inf, variances))
    copies = np.argwhere(np.triu(np.abs(pooled) / np.outer(scale, scale) > 1 - COPY, 1))
    findings = []
    if constant.any():
        findings.append(f"the output is constant at {_list(np.flatnonzero(constant).tolist())}")
    if len(copies) and silent.size:
        findings.append(f"outputs are copies of one another at {_list(np.unique(copies).tolist())}")
    if unit @ pooled @ unit < BALANCED * (unit**2 @ variances):
        findings.append("the outputs sum to zero, as they do after average referencing")
    if not findings and silent.size:
        count = silent.shape[1]
        findings.append(
            f"the outputs have no variance in {count} direction{'s' * (count > 1)}, at "
            f"{name_nodes(silent)}, as when the filter is singular or nearly so"
        )
    return "; ".join(findings) or None
