"""Square matrices and vectors over the nodes: reading their labels, and checking covariances."""

import re

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io.labels import label_matrix
from graphshift.io.messages import listing, quote
from graphshift.io.nodes import Nodes, check_node_count, is_counting, positions
from graphshift.io.table import Labels, Table, check_labels

ROUNDING = 1e-3  # Two numbers kept to 4 digits differ by at most this share of their size.
EXACT = 1e-12  # On the correlation scale, less than this is floating point, not the user's data.


def read_matrix(
    table: Table, nodes: Nodes, *, vector: bool, symmetric: bool, gaps: bool
) -> tuple[Array, Labels | None]:
    """A square matrix with its rows in the order of its columns, or a `vector`.

    One that is `symmetric` may be typed as a triangle, and one that allows `gaps` may hold NaN.
    """
    if table.rest:
        raise InvalidInputError(
            f"this has {table.width} columns and over {len(table.head):,} rows, but must be "
            "square. If its rows are samples, give it as observations or inputs."
        )
    table = label_matrix(table, nodes, vector)
    if vector and len(table.head) == 1:
        table = table.turned()
    values, rows, columns = table.head, table.rows, table.columns
    is_vector = vector and table.width == 1
    if not is_vector and len(values) != table.width:
        if rows and columns and (odd := sorted({*rows} ^ {*columns})):
            raise InvalidInputError(f"{listing(odd)} labels a row or a column, but not both.")
        wanted = f"{nodes.count} x {nodes.count}" if nodes.count else "square"
        raise InvalidInputError(
            f"the shape is {len(values)} x {table.width}, but must be {wanted}"
            f"{', or one number for each node' * vector}."
        )
    check_node_count(len(values))
    if symmetric and not is_vector:
        values = _from_triangle(values, table.notes)
    for i, j in np.argwhere(np.isinf(values) if gaps else ~np.isfinite(values))[:1]:
        cause = "NaN or empty" if np.isnan(values[i, j]) else "infinite"
        raise InvalidInputError(
            f"row {_name(rows, i)}, column {_name(columns, j)} is {cause}. Every entry must be a "
            "finite number, on both sides of the diagonal."
        )
    if is_vector:
        return values[:, 0], rows
    if rows and columns and rows != columns:
        if sorted(check_labels(rows)) == sorted(check_labels(columns)):
            return values[positions(rows, columns)], columns
        if not is_counting(rows) and not is_counting(columns) and not _mangled(rows, columns):
            odd = sorted({*rows} ^ {*columns})
            raise InvalidInputError(f"{listing(odd)} labels a row or a column, but not both.")
        return values, columns if is_counting(rows) else rows
    return values, columns or rows


def squared(source: object) -> object:
    """Lists of 1, 2, 3, ... numbers as a lower triangle, and anything else as it is."""
    rows = source if isinstance(source, list) else []
    if not rows or not all(
        isinstance(row, list) and len(row) == k for k, row in enumerate(rows, 1)
    ):
        return source
    return [row + [None] * (len(rows) - len(row)) for row in rows]


def _from_triangle(values: Array, notes: list[str]) -> Array:
    """The whole matrix, if one side of the diagonal is all empty, or all 0 and the other full."""
    above = np.triu(np.ones(values.shape, dtype=bool), 1)
    for side in above, above.T:
        is_zero = not values[side].any() and np.mean(values[side.T] != 0) > 0.5
        if np.isnan(values[side]).all() or is_zero:
            notes.append("mirrored its one triangle")
            return np.where(side, values.T, values)
    return values


def _mangled(rows: Labels, columns: Labels) -> bool:
    """R rewrites a column name such as '1-a' as 'X1.a', and leaves the row names alone."""

    dotted = (re.sub(r"[^\w.]", ".", row) for row in rows)
    return all(column in (row, f"X{row}") for row, column in zip(dotted, columns, strict=True))


def _name(labels: Labels | None, index: int) -> str:
    return quote(labels[index]) if labels else str(index + 1)


def check_covariance(matrix: Array, labels: Labels | None, notes: list[str]) -> Array:
    """A symmetric positive semidefinite matrix; what rounding explains is repaired and noted.

    It is judged as a correlation matrix, so that the units of the nodes do not matter.
    """
    variances = matrix.diagonal()
    for i in np.flatnonzero(variances < -(EXACT**2) * variances.max())[:1]:
        raise InvalidInputError(
            f"the matrix is not positive semidefinite: the variance of node {_name(labels, i)} "
            f"is {variances[i]:.4g}."
        )
    spread = np.sqrt(np.maximum(variances, EXACT**2 * variances.max())) + np.finfo(float).tiny
    step = _rounding_step(matrix)
    with np.errstate(over="ignore"):
        correlation = np.clip(matrix / spread / spread[:, None], -1 / EXACT, 1 / EXACT)
        # Rounding to decimal places costs small entries more digits than large ones.
        slack = np.clip(step / spread / spread[:, None], ROUNDING, 10 * ROUNDING)
    skew = abs(correlation - correlation.T)
    if (skew > slack * (1 + ROUNDING)).any():
        i, j = np.unravel_index(np.argmax(skew / slack), skew.shape)
        a, b = _name(labels, int(i)), _name(labels, int(j))
        raise InvalidInputError(
            f"the matrix is not symmetric: row {a}, column {b} is {matrix[i, j]:.6g}, but row {b}, "
            f"column {a} is {matrix[j, i]:.6g}."
        )
    if skew.max() > EXACT:
        notes.append(f"averaged with its transpose; correlations differed by {skew.max():.1g}")
    correlation = (correlation + correlation.T) / 2
    symmetric = np.where(matrix == matrix.T, matrix, matrix / 2 + matrix.T / 2)
    try:
        np.linalg.cholesky(correlation + EXACT * len(matrix) * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        eigenvalues, vectors = np.linalg.eigh(correlation)
        # Independent errors of size e move an eigenvalue by about e times the root of N.
        if eigenvalues[0] < -np.linalg.norm(slack, axis=1).max():
            a, b = (_name(labels, int(k)) for k in np.argsort(-abs(vectors[:, 0]))[:2])
            raise InvalidInputError(
                "the matrix is not positive semidefinite: as a correlation matrix it has the "
                f"eigenvalue {eigenvalues[0]:.3g}, mostly along nodes {a} and {b}, which rounding "
                "does not explain. Compute it from complete rows, and keep more digits."
            ) from None
        notes.append(f"raised negative eigenvalues (down to {eigenvalues[0]:.1g}) to zero")
        root = spread[:, None] * vectors * np.sqrt(np.maximum(eigenvalues, 0))
        return np.asarray(root @ root.T)
    return symmetric


def _rounding_step(matrix: Array) -> float:
    """The last decimal place, if every entry was rounded to the same 3 to 8 places; else 0."""
    row = matrix[:: max(1, len(matrix) // 10)]
    with np.errstate(over="ignore", invalid="ignore"):
        scales = 10.0 ** np.arange(9)[:, None, None]
        places = int((np.rint(row * scales) / scales == row).all(axis=(1, 2)).argmax())
    return 10.0**-places if places >= 3 else 0.0
