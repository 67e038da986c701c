"""How a text file is written: its lines, its separator, its quotes and its comments."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from charset_normalizer import from_bytes

from graphshift import limits
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.cells import is_number
from graphshift.io.messages import decoding
from graphshift.io.source import JUDGED_BYTES, Upload

Row = list[str]

PIECE_LENGTH = 2**22  # Larger pieces leave the cache, and smaller ones cost more calls.
JUDGED_CELLS = 200  # Of a row: enough to tell numbers from text, however wide the table is.
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32"]  # What spreadsheets write, surest first.
COMMENT = re.compile(r"\s*(#(?!N/A|NV|DIV/0|VALUE|NUM)|%)\s*")
# A quoted cell wraps over a few lines at most; a longer one is a stray quote.
_WRAPPED = re.compile(r'"(?<![^,;|\s]")(?:[^"\n]|"")*+(?:\n(?:[^"\n]|"")*+){1,3}"(?![^,;|\s])')
_NOT_TEXT = (
    "the file is not text in UTF-8, UTF-16 or Windows-1252, nor xlsx, npy, npz, MAT, h5ad or "
    "Parquet. From a spreadsheet, save it as 'CSV UTF-8' or as xlsx."
)


def encoding_of(upload: Upload) -> str:
    """That of the first stretch that is not plain ASCII, less any letter cut off at its end."""
    file = upload.rewound()
    blocks = iter(lambda: file.read(JUDGED_BYTES), b"")
    block = next((block for block in blocks if not block.isascii()), b"")
    block = block.rstrip(bytes(range(128, 256))) if len(block) == JUDGED_BYTES else block
    found = from_bytes(block, cp_isolation=ENCODINGS, threshold=math.inf, enable_fallback=False)
    if not found:
        raise InvalidInputError(_NOT_TEXT)
    return min((match.encoding for match in found), key=ENCODINGS.index)


def pieces(upload: Upload, encoding: str) -> Iterator[str]:
    """The text of a file, in pieces of whole lines. Each row is one line, even if a cell wraps."""
    text = io.TextIOWrapper(upload.rewound(), encoding)
    try:
        while piece := text.read(PIECE_LENGTH):
            if len(end := text.readline(limits.MAX_LINE_LENGTH)) == limits.MAX_LINE_LENGTH:
                raise TooLargeError(
                    f"a line is past the limit of {limits.MAX_LINE_LENGTH:,} characters. Save the "
                    "table with one row for each sample."
                )
            place, piece = upload.file.tell(), (piece + end).removeprefix("\ufeff")
            if '"' in piece:
                piece = _WRAPPED.sub(lambda cell: cell[0].replace("\n", " "), piece)
            yield piece if piece.endswith("\n") else piece + "\n"
            upload.file.seek(place)  # Another reader may have moved it.
    except UnicodeError as error:
        raise InvalidInputError(_NOT_TEXT) from error
    finally:
        with suppress(ValueError):  # Its owner may have closed the file already.
            text.detach()


def is_content(line: str) -> bool:
    """Whether a line is neither empty nor a comment."""
    return bool(line.strip(" \t\x1a")) and not COMMENT.match(line)


def split(line: str, separator: str, missing: Collection[str] = ()) -> Row:
    """The cells of a line, those in `missing` emptied. A space stands for any run of blanks."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' in line:
        with decoding("CSV"):
            row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        row = line.split(None if separator == " " else separator)
    return ["" if cell in missing else cell for cell in map(str.strip, row)]


def find_separator(lines: Sequence[str]) -> str:
    """The one under which most cells are numbers; commas come last, as they may mark decimals."""
    last = [line[: 30 * JUDGED_CELLS] for line in filter(is_content, lines)][-10:]

    def numbers(separator: str) -> int:
        return sum(is_number(cell) for line in last for cell in split(line, separator))

    for mark in ("\t", ";", "|", ", "):
        if 2 * sum(mark in line for line in last) > len(last) and numbers(mark[0]):
            return mark[0]
    margin = numbers(" ") - numbers(",") + any("," in line for line in last)
    return " " if margin > 0 and any(len(split(line, " ")) > 1 for line in last[-2:]) else ","


def holds_numbers(row: Row) -> bool:
    return any(map(is_number, row[:JUDGED_CELLS]))
