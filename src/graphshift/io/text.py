"""CSV and its kin, read a piece at a time."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

import numpy as np

from graphshift.aliases import Array
from graphshift.io import cells
from graphshift.io.layout import Layout, find_layout, split
from graphshift.io.lines import decoded, joined, pieces
from graphshift.io.nodes import is_counting
from graphshift.io.parser import Parser
from graphshift.io.source import Piece, Upload
from graphshift.io.table import Labels, Table, as_label, check_held, head_rows

PARSERS = 3  # Pieces in hand at once, so that parsing overlaps with reading and summing.
JUDGED_LINES = 100  # Room for an instrument's preamble, and rows enough to judge the columns.


def judged_lines(first: str) -> list[str]:
    """The lines of the first piece that show the layout."""
    return joined(first.split("\n", JUDGED_LINES)[:JUDGED_LINES])


def read_text(upload: Upload) -> Table:
    """The table in a text file."""
    stream = pieces(upload)
    first = decoded(next(stream, b""))
    lines = judged_lines(first)
    layout = find_layout(lines)
    notes = list(layout.notes)
    parser = Parser(layout, notes)
    body = first.split("\n", layout.start)[-1].encode()

    line, used, rows = layout.start, 0, 0
    head: list[Array] = []
    names: list[str] = []
    complete = upload.later is None
    for piece in chain([body], stream):
        if rows >= head_rows(parser.width):
            complete = False
            break
        values, line = parser.finish(piece, parser.parse_plain(piece, names), line, names)
        head.append(values)
        used, rows = used + 1, rows + len(values)
        check_held(rows * parser.width)

    def rest() -> Iterator[Array]:
        at = line
        own = _parsed_ahead(islice(pieces(upload), used, None), parser)
        for piece, plain in chain(own, upload.later() if upload.later else ()):
            values, at = parser.finish(piece, plain, at, [])
            yield values

    named = layout.named_rows
    top = split(lines[layout.start], layout.separator)
    typed = tuple(top[c] for c in layout.kept[named:])
    counted = tuple(as_label(cells.number(cell, layout.decimal)) for cell in typed)
    return Table(
        head=np.concatenate(head),
        rest=None if complete else rest,
        columns=layout.header and layout.header[named:],
        rows=tuple(map(as_label, names)) if named else None,
        # A header that was saved as part of the array is spelled like it: 1.0000e+00.
        first_row=None if layout.header else counted if is_counting(counted) else typed,
        first_column=None if named else tuple(map(str.strip, names)),
        notes=notes,
        remarks=_remarks(lines, layout),
        summed=upload.summed,
    )


def _parsed_ahead(texts: Iterator[bytes], parser: Parser) -> Iterator[Piece]:
    pending: deque[tuple[bytes, Future[Array | None]]] = deque()
    with ThreadPoolExecutor(PARSERS) as pool:
        for piece in chain(texts, [b""] * PARSERS):
            pending.append((piece, pool.submit(parser.parse_plain, piece)))
            if len(pending) > PARSERS:
                oldest, parsed = pending.popleft()
                yield oldest, parsed.result()


def _remarks(lines: list[str], layout: Layout) -> tuple[Labels, ...]:
    rows = [split(line, layout.separator) for line in lines[layout.start :] if layout.remarks]
    return tuple(tuple(row[c] for row in rows if len(row) == layout.cells) for c in layout.remarks)
