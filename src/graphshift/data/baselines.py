"""Take out of the rows what batches and covariates explain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.data.dataset import Condition
from graphshift.data.pages import Page, Pages
from graphshift.errors import InvalidInputError

RIDGE = 1e-7  # Of a row: what a batch shares with a condition is left to the condition.
MAX_PASSES = 20  # Each leaves the share of the error that the gaps have of the cells.
TOLERANCE = 1e-3  # Of a node's spread.
LEAST_RATIO = 0.05  # A batch in which a node is fainter than this is not scaled up further.


def adjusted(pages: Pages, sizes: Indices) -> tuple[Pages, float]:
    """The rows less Z b, and the share of their degrees of freedom that this took.

    b is the least-squares fit of y = m_condition + Z b, where Z holds the centred covariates and
    an indicator of each batch (analysis of covariance). Amounts that this would make negative are
    divided by 1 + Z b / mean(y) instead: their batches differ by a factor. `sizes` are the
    numbers of conditions, and of the batches of each kind.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import splu

    first = next(pages())
    origin, spread = _centre_and_spread(first.values)
    centre, unit = _centre_and_spread(first.covariates)

    def design(page: Page) -> Any:
        codes = (page.condition, *page.levels)
        marks = [sparse.eye_array(k, format="csr")[c] for k, c in zip(sizes, codes, strict=True)]
        numbers = sparse.csr_array(np.nan_to_num((page.covariates - centre) / unit))
        return sparse.hstack([*marks, numbers], format="csr")

    conditions, size = sizes[0], sizes.sum() + len(centre)
    ridge = sparse.diags_array(RIDGE * (np.arange(size) >= conditions))
    effects = np.zeros((size, len(origin)))
    for _ in range(MAX_PASSES):  # A gap counts as what the fit so far expects there.
        normal, pull, has_gaps = 0 * ridge.tocsr(), -(ridge @ effects), False
        for page in pages():
            z, left = design(page), page.values - origin
            if (gaps := np.isnan(left)).any() or effects.any():
                left, has_gaps = np.where(gaps, 0, left - z @ effects), has_gaps or bool(gaps.any())
            normal, pull = normal + z.T @ z, pull + z.T @ left
        effects += (step := splu((normal + ridge).tocsc()).solve(pull))
        if not has_gaps or (np.abs(step) < TOLERANCE * spread).all():
            break
    effects[:conditions] = 0

    rank, rows = len(centre), normal.diagonal()[:conditions].sum()
    for start, count in zip(sizes.cumsum(), sizes[1:], strict=False):
        linked = np.r_[:conditions, start : start + count]
        rank += count - connected_components(normal[linked][:, linked])[0]
    if rank and rank >= rows - conditions:
        raise InvalidInputError(
            "no rows are left over once the batches and covariates are adjusted for. Adjust for "
            "fewer, or measure each condition in several batches."
        )
    negative = (first.values < design(first) @ effects).any(axis=0)
    is_factor = not (first.values < 0).any() and negative.mean() > 0.5

    def adjust() -> Iterator[Page]:
        for page in pages():
            offsets = design(page) @ effects
            if is_factor:
                ratio = np.maximum(1 + offsets / np.where(origin > 0, origin, np.inf), LEAST_RATIO)
                yield replace(page, values=page.values / ratio)
            else:
                yield replace(page, values=page.values - offsets)

    return adjust, float(rank / max(rows - conditions, 1))


def _centre_and_spread(values: Array) -> tuple[Array, Array]:
    counts = np.maximum((present := ~np.isnan(values)).sum(axis=0), 1)
    centre = values.sum(axis=0, where=present) / counts
    spread = np.sqrt(np.square(values - centre).sum(axis=0, where=present) / counts)
    return centre, np.where(spread > 0, spread, 1)


def on_one_baseline(contexts: Sequence[Sequence[Condition]]) -> list[Condition]:
    """The conditions, moved so that the controls of each context lie where the highest ones do.

    A context is a table, or a cell line beside the targets. Moving only upwards keeps amounts
    positive. Unless every context has controls, nothing is moved.
    """
    controls = [[c.mean for c in own if c.targets == () and c.mean is not None] for own in contexts]
    if len(contexts) < 2 or not all(controls):
        return [condition for own in contexts for condition in own]
    levels = np.array([np.mean(own, axis=0) for own in controls])
    steps = np.nan_to_num(np.fmax.reduce(levels) - levels)
    return [_moved(c, step) for own, step in zip(contexts, steps, strict=True) for c in own]


def _moved(condition: Condition, step: Array) -> Condition:
    rows, blocks, mean = condition.rows, condition.blocks, condition.mean
    return replace(
        condition,
        mean=None if mean is None else mean + step,
        rows=rows and replace(rows, values=rows.values + step),
        blocks=blocks and replace(blocks, means=blocks.means + step),
    )
