"""How a text table is laid out: its separator, its decimal mark, its header and its columns."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.messages import decoding, listing, quote
from graphshift.io.table import JUDGED_ROWS, Labels, as_label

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
    numbers: tuple[int, ...]
    texts: tuple[int, ...]
    """The cells that hold numbers, and those that hold text. Any other must be empty."""
    header: Labels | None
    """One for each cell, if it holds text. A header of numbers is for `labels` to find."""
    missing: Collection[str]
    """The user's own words for a gap."""
    notes: tuple[str, ...]
    """What was skipped."""


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def split(line: str, separator: str, missing: Collection[str] = ()) -> Row:
    """The cells of one line, those in `missing` emptied."""
    if missing:
        return ["" if cell in missing else cell for cell in split(line, separator)]
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line:
        return line.split() if separator == " " else [c.strip() for c in line.split(separator)]
    with decoding("CSV"):
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def find_layout(lines: Sequence[str], later: Iterable[Row], missing: Collection[str]) -> Layout:
    """Judge the layout from the first lines of a file, and batches of lines from further down."""
    separator = find_separator([line for line in lines if line.strip() and not is_comment(line)])
    rows = [split(line, separator, missing) for line in lines]
    filled = [k for k, row in enumerate(rows) if any(row) and not is_comment(lines[k])]
    numeric = [k for k in filled if holds_numbers(rows[k])]
    if not numeric:
        example = f" Its last line read is {quote(lines[filled[-1]])}." if filled else ""
        raise InvalidInputError(f"the file holds no row of numbers.{example}")
    count = Counter(len(rows[k]) for k in reversed(numeric)).most_common(1)[0][0]
    found = [k for k in numeric if len(rows[k]) == count]
    while len(found) > 1 and _above_table(rows, found):
        found.pop(0)
    body = [rows[k] for k in found]
    used = [c for c in range(count) if any(row[c] for row in body)]
    above, header = _header(lines[: found[0]], separator, count, used)
    kept = sorted({*used, *(c for c, cell in enumerate(header) if cell)})

    for batch in later:  # A column may start empty, as that of the targets does beside controls.
        more = (split(line, separator, missing) for line in batch if not is_comment(line))
        body += [row for row in more if len(row) == count and holds_numbers(row)]
        if not any(all(cells.is_gap(row[c]) for row in body) for c in kept):
            break
    labels = [header[c] for c in kept if header]
    texts = tuple(
        c
        for c in kept
        if len(kept) > 1 and cells.holds_text([row[c] for row in body], labels, c == kept[0])
    )
    numbers = tuple(sorted({*kept} - {*texts}))
    if not numbers:
        raise InvalidInputError("the file holds no column of numbers.")
    values = (row[c] for row in body[:JUDGED_ROWS] for c in numbers[:JUDGED_CELLS])
    decimal = cells.decimal_mark(values, usual="," if separator == ";" else ".")
    start = _start(rows, above, found[0], count, numbers)
    skipped = [lines[k] for k in filled if k < start and k != above]
    notes = (f"skipped {listing(skipped)} above the table",) * bool(skipped)
    names = tuple(map(as_label, header)) or None
    return Layout(separator, decimal, start, count, numbers, texts, names, missing, notes)


def find_separator(lines: Sequence[str]) -> str:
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


def holds_numbers(row: Row) -> bool:
    return any(map(cells.is_number, row[:JUDGED_CELLS]))


def _above_table(rows: Sequence[Row], found: Sequence[int]) -> bool:
    """Whether the first row that holds numbers is a title, as in 'Subject, 12', or a header."""
    this, following = found[:2]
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
    if cells.mirrors(row, [rows[k][0] for k in found[1:]]):
        return True
    labels = sum(
        cells.is_name(cell) and cells.is_number(b) and not cells.is_name(b)
        for cell, b in zip(row, below, strict=True)
    )
    numbers = [cell for cell in row if cells.is_number(cell)]
    rises = len(numbers) > 2 and numbers == sorted({*numbers}, key=lambda n: (len(n), n))
    measured = 0 if rises else sum(bool(_FRACTION.search(cell)) for cell in numbers)
    is_data = labels == 1 and cells.is_name(row[0]) and len({*row}) < len(row)
    return labels > measured and not is_data and not (has_header and 2 * labels < filled)


def _header(
    lines: Sequence[str], separator: str, count: int, used: Sequence[int]
) -> tuple[int, Row]:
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
    return -1, []


def _start(rows: Sequence[Row], header: int, first: int, count: int, numbers: Sequence[int]) -> int:
    """Rows of gaps at the top are rows too: the rows of a paired table must keep their places."""
    while first - 1 > header and len(row := rows[first - 1]) == count:
        if any(cells.is_text(row[c]) for c in numbers) or (header < 0 and not any(row[1:])):
            break
        first -= 1
    return first
