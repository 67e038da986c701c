"""Which way a table of samples lies."""

import numpy as np

from graphshift.errors import InvalidInputError
from graphshift.io.header import UNNAMED, label_samples, turned
from graphshift.io.labels import is_counting
from graphshift.io.matrices import ROUNDING
from graphshift.io.nodes import Nodes
from graphshift.io.table import Table

PLAINLY_WIDE = 5  # With this many columns to a row, the columns cannot be nodes.


@np.errstate(all="ignore")
def orient(table: Table, nodes: Nodes) -> Table:
    """The table with samples as its rows, and its labels set apart from its numbers."""
    if table.is_upright or (table := label_samples(table, nodes)).rest:
        return table
    if len(table) == table.width > 2 and _is_matrix(table):
        raise InvalidInputError(
            "this is a matrix over the nodes, such as a covariance, and not a table of samples. "
            "Give it as input_covariance, output_covariance or filter."
        )
    if not _is_turned(table, other := turned(table, nodes), nodes):
        return table
    table.notes.add(f"turned the table: its {other.width} rows are the nodes")
    return other


def _is_matrix(table: Table) -> bool:
    """Whether its rows stand for the nodes. Under a header, their names may be targets instead."""
    values, columns = table.values, table.columns
    is_mirrored = columns and not is_counting(columns) and {*columns} == {*(table.rows or ())}
    is_symmetric = np.allclose(values, values.T, rtol=ROUNDING, atol=0)
    return bool((is_mirrored and {*table.side} <= {*UNNAMED}) or is_symmetric)


def _is_turned(upright: Table, other: Table, nodes: Nodes) -> bool:
    """Whether the rows are the nodes."""
    known, columns, rows = ({*(o or ())} for o in (nodes.labels, upright.columns, other.columns))
    if known and (known <= columns or known <= rows):
        return known == rows != columns or not known <= columns
    named_columns, named_rows = (
        bool(t.columns and not is_counting(t.columns) and not known) for t in (upright, other)
    )
    width, height = upright.width, other.width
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
