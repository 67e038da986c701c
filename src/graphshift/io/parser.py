"""From a piece of text to rows of numbers.

Polars parses a piece that is plain numbers. Any other piece is read line by line, which accepts
more spellings and can name the line and the cell at fault.
"""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from graphshift import limits
from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.layout import Layout, is_comment, split
from graphshift.io.lines import decoded, joined
from graphshift.io.messages import quote
from graphshift.io.table import check_held

if TYPE_CHECKING:
    import polars as pl

SMALL_LENGTH = 2**17  # Below this, reading line by line is quicker than loading Polars.
MAX_NOTES = 20  # Past this, more of the same tells the reader nothing.
_TOTAL = re.compile(r"(grand |sub)?totals?", re.I)
_SUMMARY = re.compile(rf"{_TOTAL.pattern}|sum|mean|average|median|std|sd", re.I)


def _single_spaced(piece: bytes) -> bytes:
    """One space between cells, and none at either end of a line."""
    codes = np.frombuffer(piece.replace(b"\t", b" "), np.uint8)
    padding = codes == ord(" ")
    padding[:-1] &= codes[1:] <= ord(" ")
    return bytes(codes[~padding]).replace(b"\n ", b"\n").removeprefix(b" ")


class Parser:
    """Turns pieces of text with one layout into rows of numbers."""

    def __init__(self, layout: Layout, notes: list[str]) -> None:
        self.layout = layout
        self.notes = notes
        self.numeric = layout.kept[layout.named_rows :]
        self.filled = {*layout.kept, *layout.remarks}
        self.width = len(self.numeric)

    def parse_plain(self, piece: bytes, names: list[str] | None = None) -> Array | None:
        """One row for each line, or None if any line is out of the ordinary."""
        layout = self.layout
        if len(piece) < SMALL_LENGTH or layout.cells > limits.MAX_NODES + 1:
            return None
        import polars as pl

        piece = _single_spaced(piece) if layout.separator == " " else piece
        try:
            # Nulls cost time, and one letter is found far faster than two.
            nulls, quote_char = ["NA"] if b"N" in piece else None, '"' if b'"' in piece else None
            frame = self._frame(piece, self.numeric, quote_char=quote_char, null_values=nulls)
            if frame.is_empty() or not self._is_ordinary(frame, piece):
                return None
            if quote_char and len(frame) != piece.count(b"\n") + (piece[-1:] != b"\n"):
                return None
            if names is not None:
                first = self._frame(piece, (), quote_char=quote_char, columns=[layout.kept[0]])
                names.extend(first[:, 0].fill_null(""))
        except pl.exceptions.PolarsError:
            return None
        return (frame if self.width == layout.cells else frame[:, list(self.numeric)]).to_numpy()

    def _frame(self, piece: bytes, numeric: tuple[int, ...], **settings: Any) -> "pl.DataFrame":
        import polars as pl

        types: dict[str, pl.DataType] = dict.fromkeys(
            map(str, range(self.layout.cells)), pl.String()
        )
        return pl.read_csv(
            piece,
            has_header=False,
            separator=self.layout.separator,
            decimal_comma=self.layout.decimal == ",",
            schema=types | dict.fromkeys(map(str, numeric), pl.Float64()),
            **settings,
        )

    def _is_ordinary(self, frame: "pl.DataFrame", piece: bytes) -> bool:
        """Whether each line gave one row, and the row that reading it alone would give."""
        layout, nulls = self.layout, frame.null_count().row(0)
        others = set(range(layout.cells)) - {*self.numeric}

        def outside_text(mark: str) -> int:
            inside = (frame[:, c].str.count_matches(mark, literal=True).sum() for c in others)
            return piece.count(mark.encode()) - int(sum(inside))

        if any(nulls[c] < len(frame) for c in others - self.filled):
            return False
        # Polars fills a short or an empty line with nulls, which are not gaps.
        if nulls[-1] and outside_text(layout.separator) != len(frame) * (layout.cells - 1):
            return False
        # Among decimal commas a point marks thousands, but Polars takes it for a decimal mark.
        if layout.decimal == "," and b"." in piece and outside_text("."):
            return False
        if layout.named_rows:
            names = frame[:, layout.kept[0]]
            has_total = names.str.contains(rf"(?i)^\s*({_TOTAL.pattern})\s*$").any()
            if has_total or self._starts_summary(names[-1] or ""):
                return False
        return True

    def _starts_summary(self, line: str) -> bool:
        return _SUMMARY.match(line.lstrip(f'" {self.layout.separator}')) is not None

    def finish(
        self, piece: bytes, plain: Array | None, line: int, names: list[str]
    ) -> tuple[Array, int]:
        """The rows of a piece that has `line` lines above it, and the lines above the next.

        Unless `parse_plain` has read them, this does, and their first cells go to `names`.
        """
        if plain is not None:
            return plain, line + len(plain)
        lines = joined(decoded(piece).split("\n"))
        values = []
        first = self.layout.kept[0]
        footer = line + self._above_footer(lines)
        for number, content in enumerate(lines, line + 1):
            if not content.strip(" \x1a") or (is_comment(content) and not self._is_row(content)):
                continue
            row = split(content, self.layout.separator)
            if not row:
                continue
            if self._is_remark(row, in_footer=number > footer):
                self._note(f"skipped line {number}, {quote(content)}")
                row = []
            if any(row):
                values.append(self._numbers(row, number))
            else:
                values.append(np.full(self.width, np.nan))
            names.append(row[first] if len(row) > first else "")
            check_held(len(values) * self.width)
        return np.array(values).reshape(-1, self.width), line + len(lines) - 1

    def _above_footer(self, lines: list[str]) -> int:
        """The number of lines down to the last row of numbers that is no summary."""
        for count in range(len(lines), 0, -1):
            row = split(lines[count - 1], self.layout.separator)
            is_row = len(row) >= self.layout.cells and any(map(cells.is_number, row))
            if is_row and not self._starts_summary(lines[count - 1]):
                return count
        return 0

    def _is_row(self, line: str) -> bool:
        """Whether a line that starts like a comment is a row with a name such as '#1'."""
        return self.layout.named_rows and line.count(self.layout.separator) >= self.layout.cells - 1

    def _is_remark(self, row: list[str], in_footer: bool) -> bool:
        """A note, a repeated header or a line of totals, rather than a sample."""
        layout = self.layout
        lead = next(filter(None, row), "")
        if not cells.is_text(lead):
            return False
        # Among the rows of nodes, 'SD' may be a state and 'sum' a gene.
        summary = _SUMMARY if in_footer and self.width > 1 else _TOTAL
        if summary.fullmatch(lead) and layout.header and lead not in layout.header:
            return True
        if self.width < 2:
            return False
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
        if len(row) <= self.numeric[-1] or beside:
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
