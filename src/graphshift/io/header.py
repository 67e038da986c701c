"""Which cells of a table are labels: its header, and the columns that name its rows.

Text gives a label away by itself. Labels that are numbers look like data, and are found by their
pattern, by the shape that a matrix must have, or by what the other tables call the nodes.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from graphshift.errors import InvalidInputError
from graphshift.io.cells import GAPS, is_number, is_text
from graphshift.io.dialect import COMMENT, Row, split
from graphshift.io.labels import Labels, as_label, is_counting
from graphshift.io.messages import quote
from graphshift.io.nodes import Nodes
from graphshift.io.table import JUDGED_ROWS, Chunk, Table, as_side

UNNAMED = ("", "Unnamed: 0")  # The header of row names, also after pandas read them as a column.
MAX_LEVELS = 6  # A column of doses may hold so many numbers beside a word such as 'vehicle'.
CHANCE = 1e-3  # A row is a header when a sample would look like it less often than this.
MIN_COUNTER = 5  # Fewer values than this may rise evenly by chance.
MIN_SORTED = 7  # So many values are sorted by chance once in 7! / 2 = 2,520 times.
STEADY = 0.9  # The share of its steps that a counter or a clock keeps: each run starts it again.
_DECIMALS = re.compile(r"(?:-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:e[-+]?\d++)?(?: |$))*+", re.A)
_CODE = re.compile(r"\d+(\.\d\d?)?")
_QUANTITY = re.compile(r"\W*\d[\d.,]*+\D+|\W+\d[\d.,]*")
_UNIT = re.compile(r"[\[(].*[\])]|[fpnuµμmck]?([VAMWNKslLgm]|Hz|Pa|mol)(/\S+)?|%|°C|a\.?u\.?|-?")
_FRACTION = re.compile(r"[.,]\d*[1-9]")


def holds_text(column: Sequence[str], header: Sequence[str], is_first: bool) -> bool:
    """Whether a column says what its rows are, rather than holding measurements and slips."""
    if is_first and header and (header[0] in UNNAMED or _mirrors(header, column)):
        return True
    filled = [cell for cell in column if cell not in GAPS]
    if _DECIMALS.fullmatch(" ".join(filled)):  # Most columns, at a tenth of the cost.
        return False
    names = [*filter(_is_name, filled)]
    words, numbers = {*names}, {*filled} - {*names}
    if not is_first and 2 * sum(bool(_QUANTITY.fullmatch(w)) for w in words) > len(filled) > 1:
        return False  # '12 mV' is a measurement, but a dose such as '10uM' repeats.
    if len(names) < 2:  # A few percentages that repeat are doses.
        are_doses = len(numbers) <= min(MAX_LEVELS, len(filled) / 3) and "%" in "".join(numbers)
        return not numbers or are_doses
    are_codes = is_first and len({*filled}) == len(filled) and all(map(str.isdigit, numbers))
    are_levels = len(numbers) <= MAX_LEVELS and 2 * len(names) * len(numbers) >= len(filled)
    return len(words) >= len(numbers) or are_codes or are_levels or numbers <= {*header}


def _is_name(cell: str) -> bool:
    """Text, or a code such as '01': no program writes the number 1 so."""
    return is_text(cell) or (cell.isdigit() and cell[0] == "0" and len(cell) > 1)


def _are_codes(row: Sequence[str]) -> bool:
    """Not measurements, which a symmetric matrix repeats in its first row and column too."""
    numbers = [*filter(is_number, row)]
    codes = all(map(_CODE.fullmatch, numbers)) and any(map(str.isdigit, numbers))
    return codes or any(map(is_text, row))


def _mirrors(row: Sequence[str], side: Sequence[str]) -> bool:
    """Whether the first column repeats the row, as the labels of a matrix do, numbers or not."""
    if not (len({*side}) == len(side) > 1 and {*side} <= {*row[1:]}):
        return False
    if row[0]:
        return is_text(row[0]) and _are_codes(side)
    return _are_codes(side) or all(map(_CODE.fullmatch, side))


def find_header(
    lines: list[str], rows: list[Row], found: list[int], separator: str
) -> tuple[int, Row, list[int]]:
    """The place of the header or -1, its cells, and those of the rows `found` that lie below it.

    `found` are the rows that hold numbers. Of several headers, the last that holds names counts.
    """
    while len(found) > 1 and _is_above_table(rows, found):
        found = found[1:]
    count = len(rows[found[0]])
    used = [c for c in range(count) if any(rows[k][c] for k in found)]
    measured = [c for c in used if any(is_number(rows[k][c]) for k in found)]
    worded, headers, too_long = {*used} - {*measured}, [], []
    for k, line in enumerate(lines[: found[0]]):
        row, comment = split(line, separator), COMMENT.match(line)
        # NumPy writes its header as a comment, while '#' alone heads a column of row numbers.
        if comment and (separator == " " or len(row[0]) > 1):
            row = split(line[comment.end() :], separator)
        if len(row) == count - 1 and used[-1] < count - 1:
            row = [*row, ""]  # Only the rows of numbers end in a separator.
        elif len(row) == count - 1 and not comment and (count > 2 or '"' in line):
            row = ["", *row]  # R leaves out the corner.
        if len(row) >= count and not any(row[count:]):
            labels = [row[c] for c in used[1:] or used]
            if 2 * sum(map(bool, labels)) > len(labels) and {row[c] for c in measured} - GAPS:
                are_names = len({*labels}) == len(labels) and not all(map(_UNIT.fullmatch, labels))
                is_sample = any(row[c] and row[c] == rows[j][c] for c in worded for j in found)
                headers.append((not comment, are_names and not is_sample, k, row[:count]))
        if separator != " " and not comment and 2 * sum(map(bool, row)) > count + 2:
            too_long.append(f"the header {quote(line)} has {len(row)} cells")
    if too_long and not headers:
        raise InvalidInputError(f"{too_long[0]}, but the rows below have {count}.")
    return (*max(headers)[2:], found) if headers else (-1, [], found)


def _is_above_table(rows: list[Row], found: list[int]) -> bool:
    """Whether the first row that holds numbers is a title, as in 'Subject, 12', or a header."""
    this, following = found[:2]
    row, below, filled = rows[this], rows[following], sum(map(bool, rows[this]))
    is_sparse = 2 * filled <= len(row) and is_text(next(filter(None, row)))
    if (
        any(sum(map(is_text, other)) > max(filled, 1) for other in rows[this + 1 : following])
        or (is_sparse and sum(map(_is_name, below)) > sum(map(_is_name, row)))
        or _mirrors(row, [rows[k][0] for k in found[1:]])
    ):
        return True
    has_header = any(len(o) == len(row) and all(map(is_text, o[1:] or o)) for o in rows[:this])
    pairs = zip(row, below, strict=True)
    labels = sum(_is_name(a) and is_number(b) and not _is_name(b) for a, b in pairs)
    numbers = [*filter(is_number, row)]
    rises = len(numbers) > 2 and numbers == sorted({*numbers}, key=lambda n: (len(n), n))
    measured = 0 if rises else sum(bool(_FRACTION.search(cell)) for cell in numbers)
    is_data = labels == 1 and _is_name(row[0]) and len({*row}) < len(row)
    return labels > measured and not is_data and not (has_header and 2 * labels < filled)


def label_samples(table: Table, nodes: Nodes) -> Table:
    """A table of samples without the numbers that are its header, or that count its rows."""
    if _has_header(table, nodes):
        if not nodes.are(table.first_row):
            table.notes.add("read the numbers in the first row as labels")
        table = _with_header(table)
    if table.first_row and table.width not in (1, 2, nodes.count) and not table.rows:
        steps = np.diff(table.values[np.isfinite(table.values[:, 0]), 0])
        step = np.median(steps) if len(steps) >= MIN_COUNTER else 0
        if step and np.mean(abs(steps - step) < 0.05 * abs(step)) > STEADY:
            table.notes.add("read the first column as the names of the samples, not as a node")
            table = _with_row_names(table)
    return table


@np.errstate(all="ignore")
def _has_header(table: Table, nodes: Nodes) -> bool:
    """Whether the first row is too round, too far out or too orderly to be a sample."""
    if not (cells := table.first_row) or len(table) < 2:
        return False
    if nodes.are(cells) or nodes.are(cells[1:]):
        return True
    corner = int(not cells[0])
    cells, top = cells[corner:], table.values[0, corner:]
    if not len({*cells}) == len(cells) > 1 or not (np.isfinite(top) & (top >= 0)).all():
        return False
    body = np.ma.masked_invalid(table.values[1 : 10 * JUDGED_ROWS, corner:])
    if is_counting(cells):
        return len(cells) > 2 or bool(np.mean(body.data % 1 == 0) < 0.5)
    if scale := next((s for s in (1, 10, 100, 1000) if (np.rint(top * s) / s == top).all()), None):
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


def label_matrix(table: Table, nodes: Nodes, vector: bool) -> Table:
    """A matrix or a vector without its spacing, and without labels that its shape gives away."""

    def are_labels(cells: Labels | None, others: Labels | None = None) -> bool:
        own = cells or ("",)
        whole = all(map(str.isdigit, own)) and len({*own}) == len(own)
        return whole or nodes.are(own) or (sorted(own) == sorted(others or ()) and _are_codes(own))

    is_filled = np.array([*map(bool, table.rows or [""])]) | ~np.isnan(table.values).all(axis=1)
    is_typed = table.side or (table.width > 1 and (table.columns or table.first_row))
    if is_typed and not is_filled.all():
        # An empty row is spacing, unless the matrix is square with it: then it was not measured.
        height, names = len(table) - _has_header(table, nodes), _first_column(table[is_filled])
        is_named = len(table) == table.width > 2 and table.first_row and are_labels(names)
        table = table[is_filled] if is_named or height != table.width else table
    (rows, width), top, left = table.values.shape, table.first_row, _first_column(table)
    has_corner = bool(top and left and not top[0])
    if vector and min(rows, width) == 2 < max(rows, width):
        tall = table if width == 2 else turned(table)
        names = _first_column(tall := _with_header(tall) if has_corner else tall) or ()
        # Three rows of two may also be a matrix under its header.
        if nodes.are(names) or is_counting(names) or (are_labels(names) and len(names) > 3):
            return _with_row_names(tall)
    if vector and top in (("0",), ("1",)) and rows - 1 == nodes.count:
        return _with_header(table)
    if rows == width + 1 and (are_labels(top, (table.rows or ())[1:]) or _has_header(table, nodes)):
        return _with_header(table)
    if width == rows + 1 and are_labels(left, (table.columns or ())[1:]):
        return _with_row_names(table)
    is_framed = top and left and (has_corner or nodes.are(top[1:]))
    if rows == width and top and left and is_framed and are_labels(top[1:], left[1:]):
        return _with_header(table) if has_corner else _with_row_names(_with_header(table))
    return table


def turned(table: Table, nodes: Nodes | None = None) -> Table:
    """The transpose of a whole table; given the `nodes`, without numbers that are its header."""
    side = {"": np.array(table.columns, object)} if table.columns else {}
    other = Table(table.values.T, side, table.rows, _first_column(table), notes=table.notes)
    return _with_header(other) if nodes and _has_header(other, nodes) else other


def _first_column(table: Table) -> Labels | None:
    """Where the format leaves open that these numbers name the rows."""
    is_open = (table.columns or table.first_row) and not table.rows
    return tuple(_as_names(table.values[:, 0])) if is_open else None


def _as_names(numbers: Iterable[float]) -> list[str]:
    return ["" if math.isnan(number) else as_label(number) for number in numbers]


def _with_header(table: Table) -> Table:
    """The first row as the header. Below an empty corner stand the names of the rows."""
    header, names = table.first_row or (), (as_label(own[0]) for own in table.side.values())
    side = as_side(names, table.side.values())
    table = replace(table, side=side, columns=header or None, first_row=None)[1:]
    return _with_row_names(table) if len(header) > 2 and not header[0] else table


def _with_row_names(table: Table) -> Table:
    """The first column of numbers as text."""

    def moved(chunk: Chunk) -> Chunk:
        return chunk[0][:, 1:], [np.array(_as_names(chunk[0][:, 0].tolist()), object), *chunk[1]]

    (values, texts), rest = moved(next(table.chunks())), table.rest
    side = as_side([table.columns[0] if table.columns else "", *table.side], texts)
    columns, top = (own and own[1:] for own in (table.columns, table.first_row))
    return Table(values, side, columns, top, rest and (lambda: map(moved, rest())), table.notes)
