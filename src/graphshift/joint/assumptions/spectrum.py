"""White inputs show a network only through the eigenvectors of their outputs' covariance."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphshift.estimate import Reason
from graphshift.joint.assumptions.finding import Finding, name_nodes
from graphshift.joint.evidence import Evidence
from graphshift.joint.fits import Fit
from graphshift.joint.model import Model
from graphshift.joint.white import eigenspaces

REPEATED = 0.85  # With fewer distinct eigenvalues than this for each node, many networks commute.
EVEN = 0.015  # A linear term below this share of the quadratic one is none.
BLEND = 1 / 3  # A blend of those networks links more than this share of the pairs.


def spectrum_findings(best: Fit, evidence: Evidence, nodes: tuple[str, ...]) -> Iterator[Finding]:
    if not best.test.passed:
        return
    edges = (best.model.shift != 0) & ~np.eye(len(nodes), dtype=bool)
    if edges.any() and _is_even(best.model):
        message = (
            "The covariance depends on this network only through its square, and other networks "
            "have the same square. Drive the nodes with known inputs."
        )
        yield Finding(Reason("rival_fit", message), withheld=edges)
    data = max(evidence.covariances, key=lambda own: own.samples)
    count, components = connected_components(edges)
    unsure = np.zeros(len(nodes), dtype=bool)
    for part in components == np.arange(count)[:, None]:
        size = part.sum()
        if edges[part].sum() > size * max(BLEND * (size - 1), 2):  # A tree or a ring is no blend.
            values = np.linalg.eigvalsh(data.outputs[np.ix_(part, part)])
            distinct = eigenspaces(values, data.samples / best.dispersion)[-1] + 1
            unsure[part] = distinct < REPEATED * size
    if unsure.any():
        message = (
            f"Among {name_nodes(unsure, nodes)}, eigenvalues of the covariance are too close to "
            "tell apart, so many dense networks fit it. Take more samples, or drive the nodes "
            "with known inputs."
        )
        yield Finding(Reason("repeated_eigenvalues", message), withheld=edges & unsure)


def _is_even(model: Model) -> bool:
    if model.family.name != "polynomial" or model.family.order != 2:
        return False
    _, linear, quadratic = np.abs(model.family.coefficients)
    return bool(linear < EVEN * quadratic * np.abs(model.weights).max())
