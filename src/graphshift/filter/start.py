"""A first G, by whichever route the data allow, with its open signs settled."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.errors import NotIdentifiableError
from graphshift.filter.anchors import Anchors
from graphshift.filter.descent import Report
from graphshift.filter.design import ADVICE, Design
from graphshift.filter.signs import Terms, choose_signs
from graphshift.filter.spectral import Spectra, polar, spectral_start
from graphshift.filter.symmetric import overlap
from graphshift.filter.whitening import SILENT, Whitening

SIGN_EVIDENCE = 25.0  # The chi-square at which means or pairs settle a sign: five standard errors.


@dataclass(frozen=True, eq=False)
class Start:
    """An orthogonal G in the measured directions, right up to one sign for each block."""

    rotation: Array
    basis: Array
    blocks: Indices


@dataclass(frozen=True, eq=False)
class Signs:
    """Choices of sign for the columns of a start's basis, best first."""

    choices: list[Array]
    fixed: bool
    guessed: bool


def from_design(white: Whitening, design: Design, a: Spectra, b: Spectra, report: Report) -> Start:
    """The spectral start, if the measured outputs give as many equations as G has unknowns."""
    nodes = len(white.unit)
    if white.rank < nodes and len(white.shares) * (white.rank + 1) <= 2 * nodes:
        raise NotIdentifiableError(
            f"{len(white.shares)} processes are too few, because {SILENT}. Remove those nodes or "
            f"repair their recording, or measure more processes. {ADVICE}",
            white.silent,
        )
    rotation = spectral_start(a, b, white.shares, design, white.precision, report)
    return Start(rotation, design.basis, design.blocks)


def from_anchors(white: Whitening, anchors: Anchors) -> Start:
    """Means or pairs of rank N give G by regression."""
    regression = anchors.targets[: white.rank] / anchors.strengths @ anchors.directions.T
    nodes = len(white.unit)
    return Start(polar(regression), np.eye(nodes), np.zeros(nodes, dtype=np.intp))


def from_symmetry(white: Whitening) -> Start:
    """The pooled covariances alone give a symmetric H up to a sign for each measured direction."""
    outputs, _, inputs = np.linalg.svd(white.levels[:, None] * overlap(white)[: white.rank])
    blocks = np.minimum(np.arange(len(inputs)), white.rank - 1)
    return Start(outputs @ inputs[: white.rank], inputs.T, blocks)


def settle_signs(
    white: Whitening, start: Start, anchors: Anchors, *, symmetric: bool, report: Report
) -> Signs:
    """Take each block's sign from the anchors if they reach it, and from sparsity if not."""
    basis, blocks = start.basis, start.blocks
    reach = basis.T @ anchors.directions * anchors.strengths
    pull = basis.T @ (start.rotation.T @ anchors.targets[: white.rank])
    votes = np.bincount(blocks, np.sum(pull * reach, axis=1))
    known = np.sign(votes) * (white.samples * np.abs(votes) > SIGN_EVIDENCE)
    fixed = bool(known.any())
    if known.all() or len(known) == 1:
        return Signs([np.where(known == 0, 1, known)[blocks]], fixed, guessed=False)
    left = white.colour_outputs @ white.extend(start.rotation) @ basis
    factors: list[tuple[Array, Array]] = [(left, basis.T @ white.whiten_inputs)]
    if white.rank == len(basis):  # The inverse, transposed so that its errors too go by rows.
        factors.append((np.linalg.inv(left).T, basis.T @ white.colour_inputs))
    views = [Terms.of(*pair, blocks, symmetric=symmetric) for pair in factors]
    choices = choose_signs(views, known, report)
    return Signs([signs[blocks] for signs in choices], fixed, guessed=True)
