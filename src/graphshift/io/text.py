"""CSV and its kin, read a piece at a time."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise

import numpy as np

from graphshift import limits
from graphshift.io import cells
from graphshift.io.layout import find_layout, find_separator, holds_numbers, is_comment, split
from graphshift.io.lines import encoding_of, joined, pieces
from graphshift.io.nodes import is_counting
from graphshift.io.parser import Parsed, parse
from graphshift.io.source import Upload
from graphshift.io.table import Chunk, Table, as_label, as_side, check_held, head_rows

JUDGED_LINES = 100  # Room for an instrument's preamble, and rows enough to judge the columns.
SPREAD_LENGTH = 2**16  # Characters of a piece, in lines spread over it, that show its columns.


def read_text(upload: Upload, missing: Collection[str] = ()) -> Table:
    """The table in a text file."""
    read: Callable[[], Iterator[str]] = partial(pieces, upload, encoding_of(upload))
    stream = read()
    first = next(stream, "")
    lines = first.split("\n", JUDGED_LINES)
    lines, later = joined(lines[:JUDGED_LINES]), chain(lines[JUDGED_LINES:], stream)
    if upload.size() <= limits.MAX_LINE_LENGTH and (square := _as_square(lines, read)):
        lines, later, read = square.split("\n"), chain(), lambda: iter([square])
    layout = find_layout(lines, map(_spread, later), missing)
    notes, header = list(layout.notes), layout.header
    names = [header[c] if header else "" for c in layout.texts]

    def parsed(skipped: int, typed: Sequence[int]) -> Iterator[Parsed]:
        line = layout.start
        for k, piece in enumerate(read()):
            piece = piece if k else piece.split("\n", line)[-1]
            lines = range(line, line := line + piece.count("\n") + (not piece.endswith("\n")))
            if k >= skipped:
                yield parse(piece, lines, layout, typed, notes)

    head: list[Parsed] = []
    rows, width = 0, len(layout.numbers)
    for found in parsed(0, (*layout.texts, layout.numbers[0])):
        head.append(found)
        check_held((rows := rows + len(found[0])) * width)
        if rows >= head_rows(width):
            break

    def rest() -> Iterator[Chunk]:
        return ((v, as_side(names, texts.T)) for v, texts in parsed(len(head), layout.texts))

    values, texts = map(np.concatenate, zip(*head, strict=True))
    top = split(lines[layout.start], layout.separator)
    typed = tuple(top[c] for c in layout.numbers)
    # A header that was saved as part of the array is spelled like it: 1.0000e+00.
    counted = tuple(as_label(cells.number(cell, layout.decimal)) for cell in typed)
    return Table(
        values,
        rest if any(islice(read(), len(head), None)) else None,
        columns=header and tuple(header[c] for c in layout.numbers),
        first_row=None if header else counted if is_counting(counted) else typed,
        first_column=tuple(texts[:, -1]),
        notes=notes,
        side=as_side(names, texts.T[:-1]),
    )


def _as_square(start: list[str], read: Callable[[], Iterator[str]]) -> str:
    """A lower triangle with gaps above its diagonal; nothing if the file starts as no triangle."""
    start = [line for line in start if line.strip() and not is_comment(line)]
    separator = find_separator(start)
    lengths = [len(row) for line in start if holds_numbers(row := split(line, separator))]
    if len(lengths) < 3 or lengths[0] > 2 or any(b != a + 1 for a, b in pairwise(lengths)):
        return ""
    lines = [line for line in "".join(read()).split("\n") if line.strip() and not is_comment(line)]
    rows = [split(line, separator) for line in lines]
    check_held(len(rows) * (full := max(map(len, filter(holds_numbers, rows)))))
    gaps = (f"{separator}NA" * (full - len(row)) * holds_numbers(row) for row in rows)
    return "\n".join(map(str.__add__, lines, gaps))


def _spread(piece: str) -> list[str]:
    return piece.split("\n")[:: -1 - len(piece) // SPREAD_LENGTH]
