"""What a set of input covariances can tell about H, before any output is measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphshift.aliases import Array, Indices
from graphshift.errors import NotIdentifiableError
from graphshift.filter.inputs import Inputs, involved, whiten_inputs

LINK_EVIDENCE = 50.0  # The chi-square at which a correlation ties two signs together.
MAX_LEAK = 0.3  # Blocks are real if less than this part of the contrast lies between them.
MAX_TYPICAL_ERROR = 0.32  # Past this error of H, noise outweighs the contrast between processes.
MAX_CONFUSION = 0.7  # Past this whitened error, most directions are confused with a neighbour.
TIE = 1e-9  # Relative contrasts below this are round-off.
WEAK_CONTRAST = 0.05  # Independent covariances differ by 0.2 or more on this scale.

ADVICE = (
    "Measure three or more processes whose input covariances differ in shape and not only in "
    "size, or record the inputs paired with the outputs."
)


@dataclass(frozen=True, eq=False)
class Design:
    """Input covariances that fix H up to one sign for each block of directions."""

    mixture: Array
    """M: a random combination of the processes."""
    basis: Array
    """N x N, orthogonal: the whitened covariances are block diagonal in its columns."""
    blocks: Indices
    """N: the block of each column of `basis`, counted from 0."""

    @property
    def open_signs(self) -> int:
        """How many signs the covariances leave open, besides the sign of H itself."""
        return int(self.blocks.max())


def check_design(
    input_covariances: Sequence[Array], samples: Sequence[float] | None = None, *, seed: int = 0
) -> Design:
    """Say how well these inputs determine a general H, or raise NotIdentifiableError.

    >>> check_design([np.diag([1.0, 2, 3]), np.diag([3.0, 1, 2])]).open_signs
    2
    """
    return assess(whiten_inputs(input_covariances, samples), seed)


def assess(inputs: Inputs, seed: int) -> Design:
    """H R fits as well as H exactly when R is orthogonal and commutes with every whitened A_m."""
    if len(inputs.shares) == 1:
        raise NotIdentifiableError(
            "One process cannot determine a directed network: its covariances fit the filter "
            f"after any rotation of the inputs. {ADVICE} If the network is undirected, set "
            "symmetric to true."
        )
    contrast = _check_contrast(inputs)
    mixture = np.random.default_rng(seed).standard_normal(len(inputs.shares))
    mixture *= np.sqrt(inputs.shares)
    values, basis = np.linalg.eigh(np.tensordot(mixture, inputs.covariances, 1))
    _check_ties(values, basis, contrast)
    turned = basis.T @ inputs.covariances @ basis
    blocks = _blocks(turned, inputs, contrast)
    node_blocks = _blocks(inputs.covariances, inputs, contrast)
    if node_blocks.max() >= max(blocks.max(), 1):
        basis, turned, blocks = np.eye(len(basis)), inputs.covariances, node_blocks
    _check_error(turned, inputs)
    return Design(mixture, basis, blocks)


def _check_contrast(inputs: Inputs) -> float:
    """The mean squared eigenvalue of A_m less its multiple of I, if it stands out of the noise."""
    a = inputs.covariances
    nodes = a.shape[1]
    spreads = np.einsum("mij,mij->m", a, a) / nodes - (np.einsum("mii->m", a) / nodes) ** 2
    contrast = float(inputs.shares @ spreads) - inputs.estimation_noise
    if nodes == 1 or 2 * contrast * inputs.samples * MAX_TYPICAL_ERROR**2 > nodes:
        return contrast
    if contrast > WEAK_CONTRAST:
        raise NotIdentifiableError(
            f"There are too few samples to tell the input covariances of {nodes} nodes apart. "
            "Measure more samples or more processes."
        )
    raise NotIdentifiableError(
        "The input covariances are identical or proportional, or too nearly so for this many "
        f"samples, so together they say no more than one process does. {ADVICE}"
    )


def _check_ties(values: Array, basis: Array, contrast: float) -> None:
    """A random combination repeats an eigenvalue only if every process treats a plane alike."""
    ties = np.flatnonzero(np.diff(values) < TIE * np.sqrt(abs(contrast)))
    if len(ties):
        tied = basis[:, np.union1d(ties, ties + 1)]
        raise NotIdentifiableError(
            f"Every process excites {tied.shape[1]} directions (at {{nodes}}) in the "
            "same proportions, so their effects cannot be told apart. Add a process that gives "
            "each of these nodes a different variance.",
            involved(tied),
        )


def _couplings(turned: Array, inputs: Inputs) -> Array:
    """The mean square of each off-diagonal entry over the processes."""
    couplings: Array = np.einsum("m,mij,mij->ij", inputs.shares, turned, turned)
    np.fill_diagonal(couplings, 0)
    return couplings


def _blocks(turned: Array, inputs: Inputs, contrast: float) -> Indices:
    """Groups of directions with no correlation between them that can be measured."""
    couplings = _couplings(turned, inputs)
    links = couplings * inputs.samples > LINK_EVIDENCE
    whole = np.zeros(len(links), dtype=np.intp)
    if (links[0] | links[links[0]].any(axis=0)).all():  # The usual case, without a search.
        return whole
    count, blocks = connected_components(links, directed=False)
    if count == 1:
        return whole
    leaks = (couplings * (blocks[:, None] != blocks)).sum(axis=1)
    leak = leaks[blocks != np.bincount(blocks).argmax()].mean()
    return blocks if leak < MAX_LEAK * contrast + inputs.estimation_noise else whole


def _check_error(turned: Array, inputs: Inputs) -> None:
    """The error of H: the whitened error, which faint input directions then magnify."""
    confusion = _expected_error(turned, inputs)
    if confusion > MAX_CONFUSION:
        raise NotIdentifiableError(
            "The input covariances treat most directions too much alike to tell them apart with "
            f"this many samples. {ADVICE}"
        )
    magnified = np.linalg.norm(inputs.whiten) * np.linalg.norm(inputs.colour) / len(inputs.unit)
    if confusion * magnified > 1:
        raise NotIdentifiableError(
            "The input covariances are nearly proportional, or share directions that they barely "
            f"excite, so the error of the filter would exceed the filter itself. {ADVICE}"
        )


def _expected_error(turned: Array, inputs: Inputs) -> float:
    """A rotation E of one plane is seen with the information sum_m P_m |A_m E - E A_m|^2 / 2."""
    levels = np.einsum("mii->mi", turned).astype(float)
    couplings = _couplings(turned, inputs)
    own = inputs.shares @ levels**2 + couplings.sum(axis=1)
    seen = own[:, None] + own - 2 * (levels.T * inputs.shares) @ levels + 2 * couplings
    np.fill_diagonal(seen, np.inf)
    variances = 1 / np.maximum(seen * inputs.samples, 1)
    return float(np.sqrt(np.minimum(variances.sum(axis=1), 1).mean()))
