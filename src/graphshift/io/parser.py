"""From the pieces of a text file to its rows.

Polars parses a piece whose lines are all plain rows. Any other is read line by line, which skips
remarks, accepts more spellings, and can name the line and the cell at fault.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from graphshift import limits
from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.dialect import Row, is_content, split
from graphshift.io.labels import Labels
from graphshift.io.messages import Notes, quote
from graphshift.io.table import Chunk, check_held

SMALL_LENGTH = 2**17  # Below this, reading line by line is quicker than loading Polars.
MAX_NOTES = 20  # Past this, more of the same tells the reader nothing.
LEVEL_SHARE = 0.1  # Summaries take up fewer of the lines than this.
_TOTAL = re.compile(r"(grand |sub)?totals?", re.I)
_SUMMARY = re.compile(rf"{_TOTAL.pattern}|sum|mean|average|median|std|sd", re.I)


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    start: int
    """The number of lines above the first row."""
    cells: int
    """In each line."""
    numbers: list[int]
    texts: list[int]
    """The cells that hold numbers, and those that hold text. Any other must be empty."""
    header: Labels
    """One for each cell, or none."""
    missing: Collection[str]
    """The user's own words for a gap."""
    notes: Notes


def parse(pieces: Iterable[str], layout: Layout) -> Iterator[Chunk]:
    line = layout.start
    for k, piece in enumerate(pieces):
        piece = piece if k else piece.split("\n", line)[-1]
        is_bulk = len(piece) >= SMALL_LENGTH and layout.cells <= 2 * limits.MAX_NODES
        plain = _by_polars(piece, layout) if is_bulk else None
        yield plain or _by_line(piece.split("\n"), line, layout)
        line += len(plain[0]) if plain else piece.count("\n")


def _by_polars(piece: str, layout: Layout, gaps: Sequence[str] = ()) -> Chunk | None:
    """None unless each line gives one row, and the row that reading it alone would give."""
    import polars as pl

    content = _single_spaced(piece.encode()) if layout.separator == " " else piece.encode()
    # Polars would fill a short line with gaps, so each gets a last cell to show where it ends.
    content = content.replace(b"\n", f"{layout.separator}$\n".encode())
    as_text: dict[str, Any] = dict.fromkeys(map(str, range(layout.cells + 1)), pl.String)
    numbers = dict.fromkeys(map(str, layout.numbers), pl.Float64)
    dialect: dict[str, Any] = {
        "has_header": False,
        "separator": layout.separator,
        "quote_char": '"' if '"' in piece else None,
        "decimal_comma": layout.decimal == ",",
    }
    try:
        frame = pl.read_csv(content, schema=as_text | numbers, null_values=gaps or None, **dialect)
        words = pl.read_csv(content, schema=as_text, **dialect) if gaps and layout.texts else frame
    except pl.exceptions.PolarsError:  # Looking for gaps doubles the time, so it comes second.
        return None if gaps else _by_polars(piece, layout, [*cells.GAPS, *layout.missing])
    texts = [words[:, c].fill_null("").str.strip_chars() for c in layout.texts]
    unused = {*range(layout.cells)} - {*layout.numbers, *layout.texts}
    if (
        not frame[:, -1].eq_missing("$").all()
        or ('"' in piece and len(frame) != piece.count("\n"))
        or any(frame[:, c].count() for c in unused)
        or any(own.str.contains(f"(?i)^({_TOTAL.pattern})$").any() for own in texts)
        or any(_SUMMARY.fullmatch(own[-1]) for own in texts)
        # Among decimal commas a point marks thousands, but Polars takes it for a decimal mark.
        or (layout.decimal == "," and piece.count(".") > sum("".join(t).count(".") for t in texts))
    ):
        return None
    side = [(own.replace([*layout.missing], "") if layout.missing else own) for own in texts]
    return frame[:, layout.numbers].to_numpy(), [own.to_numpy() for own in side]


def _single_spaced(piece: bytes) -> bytes:
    """One space between cells, and none at either end of a line."""
    codes = np.frombuffer(piece.replace(b"\t", b" "), np.uint8)
    padding = codes == ord(" ")
    padding[:-1] &= codes[1:] <= ord(" ")
    return bytes(codes[~padding]).replace(b"\n ", b"\n").removeprefix(b" ")


def _by_line(lines: list[str], above: int, layout: Layout) -> Chunk:
    """The rows in these lines, which have so many lines `above` them."""
    values, side, width = [], [], len(layout.numbers)
    footer, filled = above + _above_footer(lines, layout), {*layout.numbers, *layout.texts}
    levels = _levels([content.partition(layout.separator)[0].strip('" ') for content in lines])
    for line, content in enumerate(lines, above + 1):
        row = split(content, layout.separator, layout.missing)
        is_named = 0 in layout.texts and len(row) >= layout.cells  # A name may be '#1'.
        if not (is_named or is_content(content) or (len(row) > 1 and not any(row))):
            continue
        if not (is_named and row[0] in levels) and _is_remark(row, layout, line > footer):
            if len(layout.notes) < MAX_NOTES:
                layout.notes.add(f"skipped line {line}, {quote(content)}")
            row = []
        values.append(_numbers(row, line, layout, filled) if any(row) else np.full(width, np.nan))
        side.append([row[c] if c < len(row) else "" for c in layout.texts])
        check_held(len(values) * width)
    texts = np.array(side, object).reshape(len(side), len(layout.texts))
    return np.reshape(values, (-1, width)), [*texts.T]


def _levels(leads: list[str]) -> set[str]:
    """First cells that repeat at once or often name conditions, even 'total' or 'average'."""
    often = max(2, LEVEL_SHARE * len(leads))
    frequent = {lead for lead, count in Counter(leads).items() if count > often}
    return frequent | {lead for lead, following in pairwise(leads) if lead == following}


def _above_footer(lines: list[str], layout: Layout) -> int:
    """The number of lines down to the last row of numbers that is no summary."""
    for count in range(len(lines), 0, -1):
        row = split(lines[count - 1], layout.separator)
        is_row = len(row) >= layout.cells and any(map(cells.is_number, row))
        if is_row and not _SUMMARY.fullmatch(next(filter(None, row))):
            return count
    return 0


def _is_remark(row: Row, layout: Layout, in_footer: bool) -> bool:
    """A note, a repeated header or a line of totals, rather than a sample."""
    lead, width = next(filter(None, row), ""), len(layout.numbers)
    if not cells.is_text(lead):
        return False
    # Among the rows of nodes, 'SD' may be a state and 'sum' a gene.
    summary = _SUMMARY if in_footer and width > 1 else _TOTAL
    if summary.fullmatch(lead) and layout.header and lead not in layout.header:
        return True
    if width < 2:
        return False
    if [*filter(None, row)] == [*filter(None, layout.header)]:
        return True
    if layout.separator == " ":
        return len(row) != layout.cells and sum(map(cells.is_text, row)) * 2 > len(row)
    alone = row.index(lead) not in layout.texts or len(row) != layout.cells
    return alone and not any(map(cells.is_number, row)) and sum(map(bool, row)) < width


def _numbers(row: Row, line: int, layout: Layout, filled: set[int]) -> Array:
    beside = len(row) > len(filled) and any(c and k not in filled for k, c in enumerate(row))
    if len(row) <= layout.numbers[-1] or beside:
        raise InvalidInputError(
            f"line {line} has {len(row)} cells, of which {sum(map(bool, row))} are filled, but "
            f"the table has {len(filled)} columns. Give every line the same columns."
        )
    found = [row[c] for c in layout.numbers]
    if layout.decimal == "." and "_" not in "".join(found):
        with suppress(ValueError):
            return np.array(found, dtype=float)
    values = [cells.number(cell, layout.decimal) for cell in found]
    if None in values:
        c = layout.numbers[values.index(None)]
        label = f" ({quote(layout.header[c])})" if layout.header else ""
        hint = f" with {quote(layout.decimal)} as its decimal mark" * cells.is_number(row[c])
        raise InvalidInputError(
            f"line {line}, column {c + 1}{label}: {quote(row[c])} is not a number{hint}. "
            "Correct it, leave the cell empty, or list it in missing_values."
        )
    return np.array(values, dtype=float)
