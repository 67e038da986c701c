"""Blocks of the information matrix, from entrywise products of N x N matrices."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.model.families import Tangent
from graphshift.model.parameters import Model
from graphshift.model.space import Entries
from graphshift.model.terms import Curvature

CACHE_ENTRIES = 2**15  # Rows are gathered in slabs that stay in the processor's cache.
STRIP = 256  # Rows that are transposed or scaled at a time.
LARGE = 1500  # From so many parameters, matrices of that size take most of a job's time.


def is_large(parameters: int) -> bool:
    return parameters >= LARGE


def precision_for(parameters: int) -> type:
    """With a unit diagonal, the information has a condition of 1e2 to 1e5: single will do."""
    return np.float32 if is_large(parameters) else np.float64


def assemble(model: Model, curvatures: list[Curvature], pieces: Sequence[Indices]) -> list[Array]:
    """The K x K block of J' W J for each piece of the links. The other parameters lead the first.

    J is the derivative of the moments in the parameters, and W their weight.
    """
    lead = model.first_link
    sizes = [len(links) + lead * (k == 0) for k, links in enumerate(pieces)]
    matrices: list[Array] = [np.zeros((size, size)) for size in sizes]
    entries = [model.space.entries(model.rows[own], model.columns[own]) for own in pieces]
    if len(pieces[0]):
        corners = [matrices[0][lead:, lead:], *matrices[1:]]
        tied = entries[0][2] is not None
        halves = [
            np.zeros((len(e[0]), len(c))) for e, c in zip(entries, corners, strict=True) if tied
        ]
        for curvature in curvatures:
            factors = list(_link_factors(curvature, model.tangent))
            for own, out in zip(entries, halves or corners, strict=True):
                _add_products(factors, own, out)
        for (*_, tie), corner in zip(entries, corners, strict=True):
            if tie is not None:
                corner[:] = tie.T @ halves.pop(0)
            add_transpose(corner)
    _fill_lead(model, curvatures, pieces[0], entries[0], matrices[0])
    return matrices


def _link_factors(c: Curvature, tangent: Tangent) -> Iterator[tuple[Array, Array, bool]]:
    """The information of the entries (i, j) and (k, l) of S sums, over curvatures and over t, u,

    (L_t' G L_u)[i,k] (R_t Q R_u')[j,l] + (R_t V L_u)[j,k] (R_u V L_t)[l,i].

    The second pair of factors is crossed. The pair (u, t) gives the transpose of (t, u), so it is
    left out.
    """
    gl = [c.g @ left for left, _ in tangent.terms]
    rq = [right @ c.q for _, right in tangent.terms]
    rv = [] if c.v is None else [right @ c.v for _, right in tangent.terms]
    for t, u in combinations_with_replacement(range(len(tangent.terms)), 2):
        (left_t, _), (left_u, right_u) = tangent.terms[t], tangent.terms[u]
        share = 0.5 if t == u else 1.0
        yield share * (left_t.T @ gl[u]), rq[t] @ right_u.T, False
        if rv:
            yield share * (rv[u] @ left_t).T, rv[t] @ left_u, True


def _add_products(factors: list[tuple[Array, Array, bool]], entries: Entries, out: Array) -> None:
    """To `out`, which has a row for each entry and a column for each link."""
    rows, columns, tie = entries
    dtype, wide = precision_for(len(rows)), []
    for by_row, by_column, crossed in factors:
        size = np.abs(by_row).max() or 1.0  # Either factor alone may be out of single range.
        first, second = (columns, rows) if crossed else (rows, columns)
        by_row, by_column = (by_row / size).astype(dtype), (by_column * size).astype(dtype)
        wide.append((by_row.take(first, axis=1), by_column.take(second, axis=1)))
    slab = max(1, CACHE_ENTRIES // len(rows))
    for start in range(0, len(rows), slab):
        part = slice(start, start + slab)
        total: Array = np.zeros((len(rows[part]), len(rows)), dtype)
        for wide_row, wide_column in wide:
            gathered = wide_row.take(rows[part], axis=0)
            gathered *= wide_column.take(columns[part], axis=0)
            total += gathered
        out[part] += total if tie is None else total @ tie


def _fill_lead(
    model: Model, curvatures: list[Curvature], links: Indices, entries: Entries, matrix: Array
) -> None:
    """The rows and columns of the coefficients, the variances and the gains."""
    _, variances, gains, _ = model.blocks
    lead, (rows, columns, tie) = model.first_link, entries
    terms, h = model.tangent.terms if len(links) else [], model.filter
    crosses = np.zeros((len(rows), lead))
    for c in curvatures:
        if c.v is not None and len(model.variances):
            matrix[variances, variances][c.slot, c.slot] += c.variance_information()
            left, right = c.variance_factors()
            for a, b in terms:
                crosses[:, variances][:, c.slot] += (a.T @ left)[rows] * (b @ right)[columns]
            if len(model.gains):
                matrix[variances, gains][c.slot] += (left * (h @ right)).T
        if len(model.gains):  # A gain acts as an entry (i, i) of S would with L = I and R = H.
            qh, hv = c.q @ h.T, 0 * h if c.v is None else h @ c.v
            matrix[gains, gains] += c.g * (h @ qh) + hv * hv.T
            for a, b in terms:
                crosses[:, gains] += (a.T @ c.g)[rows] * (b @ qh)[columns]
                if c.v is not None:
                    crosses[:, gains] += (hv @ a).T[rows] * (b @ c.v)[columns]
    matrix[:lead, lead:] = (crosses if tie is None else tie.T @ crosses).T
    chosen = np.r_[:lead, lead + links]
    for index, column in enumerate(model.tangent.columns):
        matrix[index] = model.vjp(*apply(curvatures, column, 0 * model.variances))[chosen]
    matrix[:lead, :lead] = np.triu(matrix[:lead, :lead]) + np.triu(matrix[:lead, :lead], 1).T
    matrix[lead:, :lead] = matrix[:lead, lead:].T


def add_transpose(matrix: Array) -> None:
    """In place, a strip at a time: the whole transpose would be a second copy."""
    for start in range(0, len(matrix), STRIP):
        strip, rest = slice(start, start + STRIP), slice(start, None)
        total = matrix[strip, rest] + matrix[rest, strip].T
        matrix[strip, rest], matrix[rest, strip] = total, total.T


def apply(curvatures: list[Curvature], change: Array, variances: Array) -> tuple[Array, Array]:
    """The information times a change in H and in the variances."""
    parts = (c.apply(change, variances) for c in curvatures)
    return reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), parts)
