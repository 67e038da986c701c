"""Square matrices and vectors over the nodes."""

import re

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io.header import label_matrix, turned
from graphshift.io.labels import Labels, check_labels, is_counting, positions
from graphshift.io.messages import Notes, listing, quote
from graphshift.io.nodes import Nodes, check_node_count
from graphshift.io.table import Table

ROUNDING = 1e-3  # Two numbers kept to 4 digits differ by at most this share of their size.
EXACT = 1e-12  # On the correlation scale, less than this is floating point, not the user's data.
COVARIANCES = ("output_covariance", "input_covariance")
MEANS = ("input_mean", "output_mean")


def read_matrix(table: Table, nodes: Nodes, field: str) -> tuple[Array, Labels | None]:
    """The checked mean, covariance or filter, with its rows in the order of its columns."""
    if table.rest:
        raise InvalidInputError(
            f"this has {table.width} columns and {len(table):,} rows or more, but must be "
            "square. If its rows are samples, give it as observations or inputs."
        )
    vector = field == "input_covariance" or field in MEANS
    table = label_matrix(table, nodes, vector)
    table = turned(table) if vector and len(table) == 1 else table
    values, is_vector = table.values, vector and table.width == 1
    labels = table.rows if is_vector else _labels(table)
    if not is_vector and (len(table) != table.width or field in MEANS):
        square = f"{nodes.count} x {nodes.count}" if nodes.count else "square"
        wanted = [square] * (field not in MEANS) + ["one number for each node"] * vector
        raise InvalidInputError(
            f"the shape is {len(table)} x {table.width}, but must be {', or '.join(wanted)}."
        )
    check_node_count(len(table))
    if table.rows and table.columns and {*table.rows} == {*table.columns}:
        values = values[positions(check_labels(table.rows), table.columns)]
    if field in COVARIANCES and not is_vector:
        values = _from_triangle(values, table.notes)
    has_gaps = field.startswith("filter")
    for i, j in np.argwhere(np.isinf(values) if has_gaps else ~np.isfinite(values))[:1]:
        cause = "NaN or empty" if np.isnan(values[i, j]) else "infinite"
        raise InvalidInputError(
            f"row {_name(labels, i)}, column {_name(table.columns, j)} is {cause}. Every entry "
            "must be a finite number, on both sides of the diagonal."
        )
    if field in COVARIANCES:
        values = np.diag(values[:, 0]) if is_vector else values
        return check_covariance(values, labels, table.notes), labels
    return values[:, 0] if is_vector else values, labels


def _labels(table: Table) -> Labels | None:
    """Those of the columns, unless they are made up or rewritten from those of the rows."""
    rows, columns = table.rows, table.columns
    if not (rows and columns) or {*rows} == {*columns} or is_counting(rows):
        return columns or rows
    # R rewrites a column name such as '1-a' as 'X1.a', and leaves the row names alone.
    dotted = zip((re.sub(r"[^\w.]", ".", row) for row in rows), columns, strict=False)
    is_rewritten = all(column in (row, f"X{row}") for row, column in dotted)
    if is_rewritten or is_counting(columns) or str(rows).casefold() == str(columns).casefold():
        return rows
    odd = listing(sorted({*rows} ^ {*columns}))
    raise InvalidInputError(f"{odd} labels a row or a column, but not both.")


def squared(source: object) -> object:
    """Lists of 1, 2, 3, ... numbers as a lower triangle, and anything else as it is."""
    rows = source if isinstance(source, list) else []
    if rows and all(isinstance(row, list) and len(row) == k for k, row in enumerate(rows, 1)):
        return [row + [None] * (len(rows) - len(row)) for row in rows]
    return source


def _from_triangle(values: Array, notes: Notes) -> Array:
    """The whole matrix, if one side of the diagonal is all empty, or all 0 and the other full."""
    above = np.triu(np.ones(values.shape, dtype=bool), 1)
    for side in above, above.T:
        is_zero = not values[side].any() and np.mean(values[side.T] != 0) > 0.5
        if np.isnan(values[side]).all() or is_zero:
            notes.add("mirrored its one triangle")
            return np.where(side, values.T, values)
    return values


def _name(labels: Labels | None, index: int) -> str:
    return quote(labels[index]) if labels else str(index + 1)


def check_covariance(matrix: Array, labels: Labels | None, notes: Notes) -> Array:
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
        notes.add(f"averaged with its transpose; correlations differed by {skew.max():.1g}")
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
        notes.add(f"raised negative eigenvalues (down to {eigenvalues[0]:.1g}) to zero")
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
