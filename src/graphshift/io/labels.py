"""What labels a table: its header, the names of its rows, and which way it lies.

A reader sets apart what is plainly text. Labels that are numbers look like data, and are found
here, with what the other tables say about the nodes.
"""

import math
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io.cells import UNNAMED, could_be_labels
from graphshift.io.nodes import Nodes, is_counting
from graphshift.io.table import JUDGED_ROWS, Chunk, Labels, Side, Table, as_label, as_side

PLAINLY_WIDE = 5  # With this many columns to a row, the columns cannot be nodes.
CHANCE = 1e-3  # A row is a header when a sample would look like it less often than this.
MIN_COUNTER = 5  # Fewer values than this may rise evenly by chance.
MIN_SORTED = 7  # So many values are sorted by chance once in 7! / 2 = 2,520 times.
STEADY = 0.9  # The share of its steps that a counter keeps: it may start again with each run.
SYMMETRIC = 1e-3  # Two numbers kept to 4 digits differ by at most this share of their size.


def with_named_rows(table: Table) -> Table:
    """The rows named by the text that repeats the header, or else by the first that varies."""
    columns = {*(table.columns or table.first_row or ())}
    found = [(texts, {*texts} - {""}) for texts in table.side.values()]
    mirrored = [texts for texts, names in found if 2 * len(names & columns) > len(names)]
    varied = [texts for texts, names in found if 2 * len(names) > (texts != "").sum()]
    for texts in (*mirrored, *varied):
        return replace(table, rows=tuple(map(as_label, texts)), first_column=None)
    return table


def orient(table: Table, nodes: Nodes) -> Table:
    """The table with samples as its rows, and its labels set apart from its numbers."""
    if table.is_upright:
        return table
    if _has_header(table, nodes):
        if not nodes.are(table.first_row):
            table.notes.append("read the numbers in the first row as labels")
        table = _with_header(table)
    if _has_counter(table, nodes):
        table.notes.append("read the first column as the names of the samples, not as a node")
        table = _with_row_names(table)
    if table.rest:
        return table
    if _is_matrix(table):
        raise InvalidInputError(
            "this is a matrix over the nodes, such as a covariance, and not a table of samples. "
            "Give it as input_covariance, output_covariance or filter."
        )
    turned = table.turned()
    turned = _with_header(turned) if _has_header(turned, nodes) else turned
    if not _is_turned(table, turned, nodes):
        return table
    table.notes.append(f"turned the table: its {turned.width} rows are the nodes")
    return turned


def label_matrix(table: Table, nodes: Nodes, vector: bool) -> Table:
    """A matrix or a vector without its spacing, and without labels that its shape gives away."""
    if names := table.rows or table.first_column:
        kept = np.array(list(map(bool, names))) | ~np.isnan(table.head).all(axis=1)
        names = tuple(name for name, is_kept in zip(names, kept, strict=True) if is_kept)
        table = replace(
            table.mapped(lambda values, side: (values[kept], {k: side[k][kept] for k in side})),
            rows=table.rows and names,
            first_column=table.first_column and names,
        )
    rows, width = table.head.shape

    def are_labels(cells: Labels | None, others: Labels | None) -> bool:
        if not cells:
            return False
        whole = all(cell.isdigit() for cell in cells) and len(set(cells)) == len(cells)
        mirrored = sorted(cells) == sorted(others or ()) and could_be_labels(cells)
        return whole or nodes.are(cells) or mirrored

    has_corner = bool(table.first_row and table.first_column) and not (table.first_row or "-")[0]
    if vector and min(rows, width) == 2 < max(rows, width):
        tall = table if width == 2 else table.turned()
        tall = _with_header(tall) if has_corner else tall
        if tall.first_column and (nodes.are(tall.first_column) or is_counting(tall.first_column)):
            return _with_row_names(tall)
    if vector and width == 1 and table.first_row in (("0",), ("1",)) and rows - 1 == nodes.count:
        return _with_header(table)
    if rows == width + 1 and are_labels(table.first_row, table.rows and table.rows[1:]):
        return _with_header(table)
    if width == rows + 1 and are_labels(table.first_column, table.columns and table.columns[1:]):
        return _with_row_names(table)
    if rows == width and table.first_row and table.first_column:
        top, side = table.first_row[1:], table.first_column[1:]
        if (has_corner or nodes.are(top)) and are_labels(top, side):
            return _with_header(table) if has_corner else _with_row_names(_with_header(table))
    return table


def _with_header(table: Table) -> Table:
    """The first row as the header. Below an empty corner stand the names of the rows."""
    names = [as_label(texts[0]) for texts in table.side.values()]
    renamed = table.mapped(lambda values, side: (values, as_side(names, side.values())))
    table = replace(
        renamed,
        head=table.head[1:],
        side={name: texts[1:] for name, texts in renamed.side.items()},
        columns=table.first_row,
        rows=table.rows and table.rows[1:],
        first_row=None,
        first_column=table.first_column and table.first_column[1:],
    )
    return _with_row_names(table) if table.width > 2 and not (table.columns or "-")[0] else table


def _with_row_names(table: Table) -> Table:
    """The first column of numbers as the names of the rows."""
    name = table.columns[0] if table.columns else ""

    def moved(values: Array, side: Side) -> Chunk:
        texts = np.where(np.isnan(values[:, 0]), "", values[:, 0].astype(str)).astype(object)
        return values, as_side([name, *side], [texts, *side.values()])

    named = table.mapped(moved).keeping(range(1, table.width))
    return replace(named, rows=table.first_column or table.rows)


def _has_header(table: Table, nodes: Nodes) -> bool:
    """Whether the numbers in the first row are labels, such as gene ids or wavelengths."""
    cells = table.first_row
    if not cells or len(table.head) < 2:
        return False
    if nodes.are(cells) or nodes.are(cells[1:]):
        return True
    corner = int(not cells[0])
    cells, top = cells[corner:], table.head[0, corner:]
    if len({*cells}) < len(cells) or len(cells) < 2 or not (np.isfinite(top) & (top >= 0)).all():
        return False
    body = table.head[1 : 10 * JUDGED_ROWS, corner:]
    if is_counting(cells):
        return len(cells) > 2 or bool(np.mean(body == np.floor(body)) < 0.5)
    with np.errstate(all="ignore"):
        return _is_unlike(top, np.ma.masked_invalid(body))


def _is_unlike(
    top: Array, body: "np.ma.MaskedArray[tuple[int, ...], np.dtype[np.float64]]"
) -> bool:
    """Whether a row is too round, too far out or too orderly to be a sample like those below."""
    scale = next((10.0**d for d in range(4) if (np.rint(top * 10**d) / 10**d == top).all()), None)
    if scale:
        as_round = (np.rint(body * scale) / scale == body).filled(True)
        chance = np.prod((as_round.sum(axis=0) + 1) / (len(body) + 1))
        if chance < CHANCE and not as_round.all(axis=1).any():
            return True
    low, high = body.min(axis=0), body.max(axis=0)
    beyond = (np.maximum(low - top, top - high) / (high - low)).filled(0)
    if len(body) > 2 * MIN_COUNTER and np.median(beyond) > 2:
        return True
    steps = np.diff(np.sort(top))
    if len(top) > 2 and np.allclose(steps, steps[0]):
        if len(top) > MIN_COUNTER or (beyond > 0).all():
            return True
        # Whole numbers of this spread follow one another, in any order, about so often.
        chance = math.factorial(len(top)) / (2 * np.diff(body).std()) ** len(steps)
        return bool(steps[0] == 1 and chance < CHANCE)
    rises = np.sign(np.diff(np.vstack([top, body.filled(np.nan)])))
    is_sorted = abs(rises.sum(axis=1)) == len(steps)
    return bool(len(top) >= MIN_SORTED and is_sorted[0] and not is_sorted[1:].any())


def _has_counter(table: Table, nodes: Nodes) -> bool:
    """Whether a first column without a label counts the samples, upwards or downwards."""
    if table.columns or table.first_column is None or table.width in (1, 2, nodes.count):
        return False
    with np.errstate(all="ignore"):
        steps = np.diff(table.head[np.isfinite(table.head[:, 0]), 0])
        if len(steps) < MIN_COUNTER:
            return False
        step = np.median(steps)
        return bool(np.mean(abs(steps - step) < 0.05 * abs(step)) > STEADY)


def _is_matrix(table: Table) -> bool:
    """Whether its rows stand for the nodes. Under a header, their names may be targets instead."""
    values, columns = table.head, table.columns
    if len(values) != table.width or table.width < 3:
        return False
    is_mirrored = columns and not is_counting(columns) and {*columns} == {*(table.rows or ())}
    if is_mirrored and {*table.side} <= {*UNNAMED}:
        return True
    return bool(np.allclose(values, values.T, rtol=SYMMETRIC, atol=0))


def _is_turned(upright: Table, turned: Table, nodes: Nodes) -> bool:
    """Whether the rows are the nodes."""
    known, columns, rows = ({*(o or ())} for o in (nodes.labels, upright.columns, turned.columns))
    if known and (known <= columns or known <= rows):
        return known == rows != columns or not known <= columns
    named_columns, named_rows = (
        bool(t.columns and not is_counting(t.columns) and not known) for t in (upright, turned)
    )
    width, height = upright.width, turned.width
    repeats = any(len({*texts}) < len(texts) for texts in upright.side.values())
    if named_columns and (width <= height or rows & columns or (repeats and not rows)):
        return False
    if nodes.count in (width, height) and width != height:
        return height == nodes.count
    if width >= PLAINLY_WIDE * height > PLAINLY_WIDE:
        is_numbered = len({label.rstrip("0123456789.") for label in columns}) == 1
        return bool(named_rows or not named_columns or is_numbered or nodes.count)
    if named_columns and len(upright.side) > 1:
        return False
    is_open = named_columns == named_rows and width > height > 1 and not nodes.count
    if is_open or (width == height and not columns):
        raise InvalidInputError(
            f"the table is {height} x {width}, so it is ambiguous whether its rows are samples or "
            "nodes. Give `nodes`, or label the nodes and not the samples; or, if it is a "
            "covariance, give it as one."
        )
    return width > height and named_rows and not named_columns and not nodes.count
