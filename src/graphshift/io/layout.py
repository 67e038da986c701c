"""How a text table is laid out: its separator, its decimal mark, its header and its row names."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.messages import decoding, listing, quote
from graphshift.io.nodes import is_counting
from graphshift.io.table import Labels, as_label

Row = list[str]

_COMMENT = re.compile(r"\s*(#(?!N/A|NV|DIV/0|VALUE|NUM)|%)\s*")
_FRACTION = re.compile(r"[.,]\d*[1-9]")
JUDGED_CELLS = 200  # Of a row: enough to tell numbers from text, however wide the table is.


@dataclass(frozen=True)
class Layout:
    separator: str
    """A space stands for any run of spaces and tabs."""
    decimal: str
    start: int
    """The number of lines above the first row of numbers."""
    cells: int
    """In each line."""
    kept: tuple[int, ...]
    """The cells that hold the table, row names first: not the empty columns beside it."""
    remarks: tuple[int, ...]
    """The cells that hold text beside the numbers, such as the name of a condition."""
    header: Labels | None
    """One for each kept cell."""
    named_rows: bool
    """Whether the first kept cell of a line is its name."""
    notes: tuple[str, ...]
    """What was skipped."""


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def split(line: str, separator: str) -> Row:
    """The cells of one line."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line:
        return line.split() if separator == " " else [c.strip() for c in line.split(separator)]
    with decoding("CSV"):
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def find_layout(lines: Sequence[str]) -> Layout:
    """Judge the layout from the first lines of a file."""
    separator = _separator([line for line in lines if line.strip() and not is_comment(line)])
    rows = [split(line, separator) for line in lines]
    filled = [k for k, row in enumerate(rows) if any(row) and not is_comment(lines[k])]
    numeric = [k for k in filled if _holds_numbers(rows[k])]
    if not numeric:
        example = f" Its last line read is {quote(lines[filled[-1]])}." if filled else ""
        raise InvalidInputError(f"the file holds no row of numbers.{example}")
    count = Counter(len(rows[k]) for k in reversed(numeric)).most_common(1)[0][0]
    body = [k for k in numeric if len(rows[k]) == count]
    # A title such as 'Subject, 12' may hold numbers, and so may a header.
    mirrored = False
    while len(body) > 1 and not mirrored:
        mirrored = cells.mirrors(rows[body[0]], [rows[k][0] for k in body[1:]])
        if not mirrored and not _above_table(rows, body[0], body[1]):
            break
        body.pop(0)
    used = [c for c in range(count) if any(rows[k][c] for k in body)]
    names = [rows[k][used[0]] for k in body]
    named_rows = len(used) > 1 and (mirrored or cells.are_names(names))

    above, header = _header(lines[: body[0]], separator, count, used)
    start = _start(rows, above, body[0], count, named_rows)
    remarks = tuple(c for c in used[1:] if header and cells.are_remarks(rows[k][c] for k in body))
    kept = tuple(sorted({*used, *(c for c, cell in enumerate(header or ()) if cell)} - {*remarks}))
    last = used[-1]
    if header and not named_rows and cells.names_rows(header, [rows[k][last] for k in body]):
        kept, named_rows = (last, *(c for c in kept if c != last)), True
        remarks = tuple(c for c in remarks if c != last)
    labels = header and tuple(as_label(header[c]) for c in kept)
    if labels and len(kept) > 1:
        named_rows |= labels[0] in cells.UNNAMED or cells.mirrors(labels, names)
    values = (rows[k][c] for k in body for c in kept[named_rows:JUDGED_CELLS])
    decimal = cells.decimal_mark(values, usual="," if separator == ";" else ".")
    skipped = [lines[k] for k in filled if k < start and k != above]
    notes = (
        *[f"skipped {listing(skipped)} above the table"] * bool(skipped),
        *cells.remarks_note([header[c] for c in remarks if header]),
    )
    if len(kept) <= named_rows:
        raise InvalidInputError("the file holds no column of numbers.")
    return Layout(
        separator, decimal, start, count, kept, remarks, labels or None, named_rows, notes
    )


def _separator(lines: Sequence[str]) -> str:
    """The one under which most cells are numbers; commas come last, as they may mark decimals."""
    last = [line[: 30 * JUDGED_CELLS] for line in lines[-10:]]

    def numbers(separator: str) -> int:
        return sum(cells.is_number(cell) for line in last for cell in split(line, separator))

    for separator in "\t;|":
        if 2 * sum(separator in line for line in last) > len(last) and numbers(separator):
            return separator
    if 2 * sum(", " in line for line in last) > len(last) and numbers(","):
        return ","
    if not any("," in line for line in last) and not numbers(" ") > numbers(","):
        return ","
    one_column = all(len(split(line, " ")) == 1 for line in last[-2:])
    return " " if numbers(" ") >= numbers(",") and not one_column else ","


def _holds_numbers(row: Row) -> bool:
    """Whether the cells, a name in front aside, are numbers rather than text."""
    filled = [cell for cell in row[:JUDGED_CELLS] if cell]
    numbers = sum(map(cells.is_number, filled))
    return 2 * numbers > len(filled) or numbers >= max(1, sum(map(cells.is_text, filled[1:])))


def _above_table(rows: Sequence[Row], this: int, following: int) -> bool:
    """Whether a row that holds numbers is a title or a header, judged by the next such row."""
    row, below = rows[this], rows[following]
    filled = sum(map(bool, row))
    if any(sum(map(cells.is_text, other)) > max(filled, 1) for other in rows[this + 1 : following]):
        return True
    is_sparse = 2 * filled <= len(row) and cells.is_text(next(filter(None, row)))
    if is_sparse and sum(map(cells.is_name, below)) > sum(map(cells.is_name, row)):
        return True
    has_header = any(
        len(other) == len(row) and all(map(cells.is_text, other)) for other in rows[:this]
    )
    if len(row) > 1 and not row[0] and all(row[1:]) and _is_corner(row, below, has_header):
        return True
    labels = sum(
        cells.is_name(cell) and not cells.is_name(b) for cell, b in zip(row, below, strict=True)
    )
    measured = sum(cells.is_number(cell) and bool(_FRACTION.search(cell)) for cell in row)
    is_data = labels == 1 and cells.is_name(row[0]) and len({*row}) < len(row)
    return labels > measured and not is_data and not (has_header and 2 * labels < filled)


def _is_corner(row: Row, below: Row, has_header: bool) -> bool:
    """Whether an empty first cell is the corner between a header and row names, not a gap."""
    if cells.is_name(below[0]):
        return True
    whole = all(cell.isdigit() for cell in (*row[1:], below[0]))
    if not whole or len(set(row)) < len(row) or has_header:
        return False
    return below[0] in ("0", "1") or is_counting(row[1:]) or not all(map(str.isdigit, below))


def _header(
    lines: Sequence[str], separator: str, count: int, used: Sequence[int]
) -> tuple[int, Row | None]:
    """The line that labels the columns, as `count` cells; of several, the last with no repeat."""
    found: list[tuple[bool, bool, int, Row]] = []
    for k, line in enumerate(lines):
        comment = _COMMENT.match(line)
        # NumPy writes its header as a comment, while '#' alone heads a column of row numbers.
        row = split(line, separator)
        if comment and (separator == " " or len(row[0]) > 1):
            row = split(line[comment.end() :], separator)
        if len(row) == count - 1 and used[-1] < count - 1:
            row = [*row, ""]  # Only the rows of numbers end in a separator.
        elif len(row) == count - 1 and not comment and (count > 2 or '"' in line):
            row = ["", *row]  # R leaves out the corner.
        while len(row) > count and not row[-1]:
            row.pop()
        if len(row) != count:
            continue
        labels = [row[c] for c in used[1:] or used]
        is_gaps = all(cells.is_gap(cell) for cell in labels)
        if 2 * sum(map(bool, labels)) > len(labels) and not is_gaps:
            found.append((not comment, len(set(labels)) == len(labels), k, row))
    if found:
        return max(found)[2:]
    for line in lines:
        row = split(line, separator)
        if separator != " " and not is_comment(line) and 2 * sum(map(bool, row)) > count + 2:
            raise InvalidInputError(
                f"the header {quote(line)} has {len(row)} cells, but the rows below have {count}."
            )
    return -1, None


def _start(rows: Sequence[Row], header: int, first: int, count: int, named_rows: bool) -> int:
    """Rows of gaps at the top are rows too: the rows of a paired table must keep their places."""
    while first - 1 > header and len(row := rows[first - 1]) == count:
        if any(map(cells.is_text, row[named_rows:])) or (header < 0 and not any(row[1:])):
            break
        first -= 1
    return first
