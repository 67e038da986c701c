"""The table in a CSV file or its kin. Its first lines show the layout of all the others."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

from graphshift import limits
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.dialect import (
    JUDGED_CELLS,
    encoding_of,
    find_separator,
    holds_numbers,
    is_content,
    pieces,
    split,
)
from graphshift.io.header import find_header, holds_text
from graphshift.io.labels import as_label, is_counting
from graphshift.io.messages import Notes, listing, quote
from graphshift.io.parser import Layout, parse
from graphshift.io.source import Upload
from graphshift.io.table import JUDGED_ROWS, Table, check_held, streamed

PREAMBLE_LENGTH = 2**14  # Characters: room for what an instrument writes above its table.
SPREAD_LENGTH = 2**16  # Characters of a piece, in lines spread over it, that show its columns.


def read_text(upload: Upload, missing: Collection[str] = ()) -> Table:
    encoding, square = encoding_of(upload), ""

    def read() -> Iterator[str]:
        return iter([square]) if square else pieces(upload, encoding)

    first = next(later := read(), "")
    *lines, below = first.split("\n", max(JUDGED_ROWS, first.count("\n", 0, PREAMBLE_LENGTH)))
    if first.startswith("%%MatrixMarket"):
        raise InvalidInputError("this is a MatrixMarket file. Save it as h5ad, with its labels.")
    separator = find_separator(lines)
    if upload.size() <= limits.MAX_LINE_LENGTH and _is_triangle(lines, separator):
        square = _squared("".join(read()), separator)
        *lines, below = next(later := read()).split("\n", JUDGED_ROWS)
    layout = _find_layout(lines, chain([below], later), separator, missing)
    header, top = layout.header, split(lines[layout.start], separator)
    texts = [header[c] if header else "" for c in layout.texts]
    table = streamed(lambda: parse(read(), layout), texts, notes=layout.notes)
    if header:
        return replace(table, columns=tuple(header[c] for c in layout.numbers))
    # A header that was saved as part of the array is spelled like it: 1.0000e+00.
    counted = tuple(map(as_label, table.values[0]))
    typed = tuple(top[c] for c in layout.numbers)
    return replace(table, first_row=counted if is_counting(counted) else typed)


def _find_layout(
    lines: list[str], later: Iterable[str], separator: str, missing: Collection[str]
) -> Layout:
    """From the first lines, and from lines that are spread over the `later` pieces."""
    rows = [split(line, separator, missing) for line in lines]
    filled = [k for k, row in enumerate(rows) if any(row) and is_content(lines[k])]
    numeric = [k for k in filled if holds_numbers(rows[k])]
    if not numeric:
        example = f" Its last line read is {quote(lines[filled[-1]])}." if filled else ""
        raise InvalidInputError(f"the file holds no row of numbers.{example}")
    count = Counter(len(rows[k]) for k in reversed(numeric)).most_common(1)[0][0]
    found = [k for k in numeric if len(rows[k]) == count]
    above, header, found = find_header(lines, rows, found, separator)
    body = [rows[k] for k in found]
    kept = [c for c in range(count) if (header and header[c]) or any(row[c] for row in body)]

    for piece in later:  # A column may start empty, as that of the targets does beside controls.
        spread = filter(is_content, piece.split("\n")[:: -1 - len(piece) // SPREAD_LENGTH])
        more = (split(line, separator, missing) for line in spread)
        body += [row for row in more if len(row) == count and holds_numbers(row)]
        if not any(all(row[c] in cells.GAPS for row in body) for c in kept):
            break
    labels = [header[c] for c in kept if header]
    texts = [c for c in kept if kept[1:] and holds_text([r[c] for r in body], labels, c == kept[0])]
    if not (numbers := sorted({*kept} - {*texts})):
        raise InvalidInputError("the file holds no column of numbers.")
    values = (row[c] for row in body[:JUDGED_ROWS] for c in numbers[:JUDGED_CELLS])
    decimal = cells.decimal_mark(values, usual="," if separator == ";" else ".")

    start = found[0]  # Rows of gaps above it are rows too: paired rows must keep their places.
    is_stacked = above > 0 and len(rows[above - 1]) == count and all(rows[above - 1])
    # Below a header of several rows, pandas writes one with just the name of its index.
    while start - 1 > above + is_stacked and len(row := rows[start - 1]) == count:
        if any(cells.is_text(row[c]) for c in numbers) or not (header or any(row[1:])):
            break
        start -= 1
    notes = Notes()
    if skipped := [lines[k] for k in filled if k < start and k != above]:
        notes.add(f"skipped {listing(skipped)} above the table")
    names = tuple(map(as_label, header))
    return Layout(separator, decimal, start, count, numbers, texts, names, missing, notes)


def _is_triangle(lines: list[str], separator: str) -> bool:
    rows = (split(line, separator) for line in filter(is_content, lines))
    lengths = [len(row) for row in rows if holds_numbers(row)]
    return len(lengths) > 2 >= lengths[0] and all(b == a + 1 for a, b in pairwise(lengths))


def _squared(triangle: str, separator: str) -> str:
    """A lower triangle with gaps above its diagonal."""
    lines = [*filter(is_content, triangle.split("\n"))]
    rows = [split(line, separator) for line in lines]
    check_held(len(rows) * (full := max(map(len, filter(holds_numbers, rows)))))
    gaps = (f"{separator}NA" * (full - len(row)) * holds_numbers(row) + "\n" for row in rows)
    return "".join(map(str.__add__, lines, gaps))
