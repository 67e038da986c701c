"""From a piece of text to rows.

Polars parses a piece whose lines are all rows. Any other piece is read line by line, which skips
remarks, accepts more spellings, and can name the line and the cell at fault.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from graphshift import limits
from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.layout import Layout, Row, is_comment, split
from graphshift.io.lines import joined
from graphshift.io.messages import quote
from graphshift.io.table import Texts, check_held

SMALL_LENGTH = 2**17  # Below this, reading line by line is quicker than loading Polars.
MAX_NOTES = 20  # Past this, more of the same tells the reader nothing.
LEVEL_SHARE = 0.1  # Summaries take up fewer of the lines than this.
_TOTAL = re.compile(r"(grand |sub)?totals?", re.I)
_SUMMARY = re.compile(rf"{_TOTAL.pattern}|sum|mean|average|median|std|sd", re.I)

Parsed = tuple[Array, Texts]
"""For each row its numbers, and some of its cells as typed."""


def parse(
    piece: str, lines: range, layout: Layout, typed: Sequence[int], notes: list[str]
) -> Parsed:
    """The rows in these lines of a file, counted from 0, with the cells `typed` as text."""
    if len(piece) >= SMALL_LENGTH and layout.cells <= 2 * limits.MAX_NODES:
        from polars.exceptions import PolarsError

        for gaps in ((), (*cells.GAPS, *layout.missing)):  # Looking for gaps doubles the time.
            with suppress(PolarsError):
                if parsed := _by_polars(piece, len(lines), layout, typed, gaps):
                    return parsed
                break
    return _by_line(joined(piece.split("\n")), lines.start, layout, typed, notes)


def _by_polars(
    piece: str, lines: int, layout: Layout, typed: Sequence[int], gaps: Sequence[str]
) -> Parsed | None:
    """None unless each line gives one row, and the row that reading it alone would give."""
    import polars as pl

    content = _single_spaced(piece.encode()) if layout.separator == " " else piece.encode()
    names = list(map(str, range(layout.cells)))
    others = sorted({*range(layout.cells)} - {*layout.numbers})
    as_text: dict[str, Any] = dict.fromkeys(names, pl.String)
    dialect: dict[str, Any] = {
        "has_header": False,
        "separator": layout.separator,
        "quote_char": '"' if '"' in piece else None,
        "decimal_comma": layout.decimal == ",",
    }
    schema = as_text | {names[c]: pl.Float64 for c in layout.numbers}
    frame = texts = pl.read_csv(content, schema=schema, null_values=[*gaps] or None, **dialect)
    if (gaps and others) or not {*typed} <= {*others}:
        texts = pl.read_csv(content, schema=as_text, **dialect)
    nulls = frame.null_count().row(0)

    def outside_text(mark: str) -> int:
        inside = (texts[:, c].str.count_matches(mark, literal=True).sum() for c in others)
        return content.count(mark.encode()) - int(sum(inside))

    if len(frame) != lines or any(texts[:, c].count() for c in others if c not in layout.texts):
        return None
    # Polars fills a short or an empty line with nulls, which are not gaps.
    if nulls[-1] and outside_text(layout.separator) != lines * (layout.cells - 1):
        return None
    # Among decimal commas a point marks thousands, but Polars takes it for a decimal mark.
    if layout.decimal == "," and "." in piece and outside_text("."):
        return None
    for c in layout.texts:
        has_total = texts[:, c].str.contains(rf"(?i)^\s*({_TOTAL.pattern})\s*$").any()
        if has_total or _SUMMARY.fullmatch((texts[-1, c] or "").strip()):
            return None
    side = np.empty((lines, len(typed)), object)
    for k, c in enumerate(typed):
        column = texts[:, c].fill_null("").str.strip_chars()
        side[:, k] = column.replace([*layout.missing], "") if layout.missing else column
    return frame.drop(names[c] for c in others).to_numpy(), side


def _single_spaced(piece: bytes) -> bytes:
    """One space between cells, and none at either end of a line."""
    codes = np.frombuffer(piece.replace(b"\t", b" "), np.uint8)
    padding = codes == ord(" ")
    padding[:-1] &= codes[1:] <= ord(" ")
    return bytes(codes[~padding]).replace(b"\n ", b"\n").removeprefix(b" ")


def _by_line(
    lines: list[str], line: int, layout: Layout, typed: Sequence[int], notes: list[str]
) -> Parsed:
    values, side, width = [], [], len(layout.numbers)
    footer, filled = line + _above_footer(lines, layout), {*layout.numbers, *layout.texts}
    levels = _levels([content.partition(layout.separator)[0].strip('" ') for content in lines])
    for number, content in enumerate(lines, line + 1):
        row = split(content, layout.separator, layout.missing)
        is_named = 0 in layout.texts and len(row) >= layout.cells  # A name may be '#1'.
        if not row or not content.strip(" \x1a") or (is_comment(content) and not is_named):
            continue
        is_level = is_named and row[0] in levels
        if not is_level and _is_remark(row, layout, in_footer=number > footer):
            note, row = f"skipped line {number}, {quote(content)}", []
            notes += [note] * (len(notes) < MAX_NOTES and note not in notes)
        values.append(_numbers(row, number, layout, filled) if any(row) else np.full(width, np.nan))
        side.append([row[c] if c < len(row) else "" for c in typed])
        check_held(len(values) * width)
    return np.reshape(values, (-1, width)), np.array(side, object).reshape(len(side), len(typed))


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
    if layout.header and tuple(filter(None, row)) == tuple(filter(None, layout.header)):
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
