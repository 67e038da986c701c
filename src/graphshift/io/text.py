"""CSV and its kin, parsed a piece at a time.

Polars parses a piece that is plain numbers. Any other piece is read line by line, which accepts
more spellings and can name the line and the cell at fault.
"""

import io
import json
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from graphshift import limits
from graphshift.aliases import Array
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io import cells
from graphshift.io.layout import Layout, find_layout, is_comment, split
from graphshift.io.messages import quote
from graphshift.io.source import Upload
from graphshift.io.table import Table, as_label, check_held, head_rows

PIECE_LENGTH = 4 * 2**20  # Characters: a few such pieces are all the memory that a file takes.
SMALL_LENGTH = 2**17  # Below this, reading line by line is quicker than loading Polars.
PARSERS = 2  # Pieces in hand at once, so that parsing overlaps with reading and summing.
JUDGED_LINES = 100  # Room for an instrument's preamble, and rows enough to judge the columns.
MAX_NOTES = 20  # Past this, more of the same tells the reader nothing.
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|mean|average|median|std|sd", re.I)


def read_text(upload: Upload) -> Table:
    """The table in a text file."""
    pieces = _pieces(upload)
    first = next(pieces, "")
    lines = _first_lines(first)
    layout = find_layout(lines)
    notes = list(layout.notes)
    parser = _Parser(layout, notes)
    body = first.split("\n", layout.start)[-1]

    line, used, rows = layout.start, 0, 0
    head: list[Array] = []
    names: list[str] = []
    complete = True
    for piece in chain([body], pieces):
        if rows >= head_rows(parser.width):
            complete = False
            break
        head.append(parser.parse(piece, line, names))
        line, used, rows = line + piece.count("\n"), used + 1, rows + len(head[-1])
        check_held(rows * parser.width)

    def rest() -> Iterator[Array]:
        pending: deque[Future[Array | None]] = deque()
        texts: deque[str] = deque()
        at = line
        with ThreadPoolExecutor(PARSERS) as pool:
            for piece in chain(islice(_pieces(upload), used, None), [""] * PARSERS):
                pending.append(pool.submit(parser.parse_plain, piece))
                texts.append(piece)
                if len(pending) > PARSERS:
                    values, text = pending.popleft().result(), texts.popleft()
                    yield parser.parse_lines(text, at, []) if values is None else values
                    at += text.count("\n") if values is None else len(values)

    named = layout.named_rows
    top = split(lines[layout.start], layout.separator)
    return Table(
        head=np.concatenate(head),
        rest=None if complete else rest,
        columns=layout.header and layout.header[named:],
        rows=tuple(map(as_label, names)) if named else None,
        first_row=None if layout.header else tuple(top[c] for c in layout.kept[named:]),
        first_column=None if named else tuple(map(str.strip, names)),
        notes=notes,
    )


def read_rows(upload: Upload, separators: str = "\t;,") -> list[list[str]]:
    """The cells of a small text file that holds labels, not measurements."""
    if upload.size() > limits.MAX_LINE_LENGTH:
        raise TooLargeError(f"the file is past the limit of {limits.MAX_LINE_LENGTH:,} bytes.")
    lines = [line for line in "".join(_pieces(upload)).split("\n") if line.strip()]
    separator = next((s for s in separators if 2 * sum(s in x for x in lines) > len(lines)), "\t")
    return [row for line in lines if any(row := split(line, separator))]


def _pieces(upload: Upload) -> Iterator[str]:
    """The text of a file, in pieces that end with a line."""
    encoding = json.detect_encoding(upload.rewound().read(4))  # UTF-8, 16 or 32, marked or not.
    text = io.TextIOWrapper(upload.rewound(), encoding)
    try:
        while piece := text.read(PIECE_LENGTH):
            end = text.readline(limits.MAX_LINE_LENGTH)
            if len(end) == limits.MAX_LINE_LENGTH:
                raise TooLargeError(
                    f"a line is past the limit of {limits.MAX_LINE_LENGTH:,} characters. Save the "
                    "table with one row for each sample."
                )
            yield piece + end
    except UnicodeError as error:
        raise InvalidInputError(
            "the file is not UTF-8 or UTF-16 text, nor xlsx, npy, npz, MAT or Parquet. From a "
            "spreadsheet, save it as 'CSV UTF-8' or as xlsx."
        ) from error
    finally:
        with suppress(ValueError):  # Its owner may have closed the file already.
            text.detach()


def _first_lines(text: str) -> list[str]:
    """A quoted cell may hold line breaks: its record is joined, and empty lines keep the count."""
    lines = text.split("\n", JUDGED_LINES)[:JUDGED_LINES]
    for k in range(len(lines) - 1):
        if lines[k].count('"') % 2 and any('"' in line for line in lines[k + 1 : k + 4]):
            lines[k : k + 2] = "", f"{lines[k]} {lines[k + 1]}"
    return lines


class _Parser:
    """Turns pieces of text with one layout into rows of numbers."""

    def __init__(self, layout: Layout, notes: list[str]) -> None:
        self.layout = layout
        self.notes = notes
        self.numeric = layout.kept[layout.named_rows :]
        self.filled = {*layout.kept, *layout.remarks}
        self.width = len(self.numeric)

    def parse(self, text: str, line: int, names: list[str]) -> Array:
        """The rows of `text`, which has `line` lines above it. Their first cells go to `names`."""
        values = self.parse_plain(text)
        if values is None:
            return self.parse_lines(text, line, names)
        separator, first = self.layout.separator, self.layout.kept[0]
        for row in text.split("\n", len(values))[: len(values)]:
            simple = separator != " " and '"' not in row
            found = row.split(separator, first + 1) if simple else split(row, separator)
            names.append(found[first])
        return values

    def parse_plain(self, text: str) -> Array | None:
        """One row for each line, or None if any line is out of the ordinary."""
        layout = self.layout
        if len(text) < SMALL_LENGTH or layout.cells > limits.MAX_NODES + 1:
            return None
        if layout.named_rows and self._is_summary(text):
            return None
        import polars as pl

        if layout.separator == " ":
            text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
        if layout.decimal == "," and "." in text and not layout.named_rows:
            return None
        types = dict.fromkeys(map(str, range(layout.cells)), pl.String()) | {
            str(c): pl.Float64() for c in self.numeric
        }
        try:
            frame = pl.read_csv(
                text.encode(),
                has_header=False,
                separator=layout.separator,
                decimal_comma=layout.decimal == ",",
                schema=types,
                # Each costs time, and one letter is found far faster than two.
                quote_char='"' if '"' in text else None,
                null_values=["NA"] if "N" in text else None,
            )
        except pl.exceptions.PolarsError:
            return None
        nulls = frame.null_count().row(0)
        if any(nulls[c] < len(frame) for c in set(range(layout.cells)) - self.filled):
            return None
        # Polars fills a short or an empty line with nulls, which are not gaps.
        if nulls[-1] and text.count(layout.separator) != len(frame) * (layout.cells - 1):
            return None
        if '"' in text and len(frame) != text.count("\n") + (not text.endswith("\n")):
            return None
        return (frame if self.width == layout.cells else frame[:, list(self.numeric)]).to_numpy()

    def _is_summary(self, text: str) -> bool:
        last = text.rstrip().rpartition("\n")[2][: limits.MAX_LABEL_LENGTH]
        return _SUMMARY.match(last.lstrip(f'" {self.layout.separator}')) is not None

    def parse_lines(self, text: str, line: int, names: list[str]) -> Array:
        values = []
        first = self.layout.kept[0]
        for number, content in enumerate(text.split("\n"), line + 1):
            if not content.strip(" \x1a") or (is_comment(content) and not self._is_row(content)):
                continue
            row = split(content, self.layout.separator)
            if not row:
                continue
            if self._is_remark(row):
                self._note(f"skipped line {number}, {quote(content)}")
                row = []
            if any(row):
                values.append(self._numbers(row, number))
            else:
                values.append(np.full(self.width, np.nan))
            names.append(row[first] if len(row) > first else "")
            check_held(len(values) * self.width)
        return np.array(values).reshape(-1, self.width)

    def _is_row(self, line: str) -> bool:
        """Whether a line that starts like a comment is a row with a name such as '#1'."""
        return self.layout.named_rows and line.count(self.layout.separator) >= self.layout.cells - 1

    def _is_remark(self, row: list[str]) -> bool:
        """A note, a repeated header or a line of totals, rather than a sample."""
        layout = self.layout
        lead = next(filter(None, row), "")
        if self.width < 2 or not cells.is_text(lead):
            return False
        is_label = lead in (layout.header or ())
        if _SUMMARY.fullmatch(lead) and not is_label and layout.header:
            return True
        if layout.header and tuple(filter(None, row)) == tuple(filter(None, layout.header)):
            return True
        if layout.separator == " ":
            return len(row) != layout.cells and sum(map(cells.is_text, row)) * 2 > len(row)
        alone = not layout.named_rows or len(row) != layout.cells
        return alone and not any(map(cells.is_number, row)) and sum(map(bool, row)) < self.width

    def _numbers(self, row: list[str], line: int) -> Array:
        layout = self.layout
        beside = len(row) > len(self.filled) and any(
            c and k not in self.filled for k, c in enumerate(row)
        )
        if len(row) <= layout.kept[-1] or beside:
            raise InvalidInputError(
                f"line {line} has {len(row)} cells, of which {sum(map(bool, row))} are filled, but "
                f"the table has {len(self.filled)} columns. Give every line the same columns."
            )
        found = [row[c] for c in self.numeric]
        if layout.decimal == "." and not any("_" in cell for cell in found):
            with suppress(ValueError):
                return np.array(found, dtype=float)
        values = [cells.number(cell, layout.decimal) for cell in found]
        if None in values:
            k = values.index(None)
            column = self.numeric[k] + 1
            label = f" ({quote(layout.header[k + layout.named_rows])})" if layout.header else ""
            hint = f" with {quote(layout.decimal)} as its decimal mark" * cells.is_number(found[k])
            raise InvalidInputError(
                f"line {line}, column {column}{label}: {quote(found[k])} is not a number{hint}. "
                "Correct it, or leave the cell empty."
            )
        return np.array(values, dtype=float)

    def _note(self, note: str) -> None:
        if len(self.notes) < MAX_NOTES and note not in self.notes:
            self.notes.append(note)
