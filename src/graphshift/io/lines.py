"""The lines of a text file, in pieces small enough to hold."""

import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress

from charset_normalizer import from_bytes

from graphshift import limits
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.layout import split
from graphshift.io.source import JUDGED_BYTES, Upload

PIECE_LENGTH = 2**21  # Larger pieces leave the cache, and smaller ones cost more calls.
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32"]  # What spreadsheets write.
QUOTED_LINES = 3  # A label wraps over a few lines at most; a longer one is a stray quote.
_NOT_TEXT = (
    "the file is not text in UTF-8, UTF-16 or Windows-1252, nor xlsx, npy, npz, MAT, h5ad or "
    "Parquet. From a spreadsheet, save it as 'CSV UTF-8' or as xlsx."
)
_OPEN_QUOTE = re.compile(r'(?:^|[,;|\t ])"(?:[^"]|"")*+$')


def pieces(upload: Upload, encoding: str) -> Iterator[str]:
    """The text of a file, in pieces that end with a line feed."""
    text = io.TextIOWrapper(upload.rewound(), encoding)
    try:
        while piece := text.read(PIECE_LENGTH):
            if len(end := text.readline(limits.MAX_LINE_LENGTH)) == limits.MAX_LINE_LENGTH:
                raise TooLargeError(
                    f"a line is past the limit of {limits.MAX_LINE_LENGTH:,} characters. Save the "
                    "table with one row for each sample."
                )
            place, piece = upload.file.tell(), (piece + end).removeprefix("\ufeff")
            yield piece
            upload.file.seek(place)  # Another reader may have moved it.
    except UnicodeError as error:
        raise InvalidInputError(_NOT_TEXT) from error
    finally:
        with suppress(ValueError):  # Its owner may have closed the file already.
            text.detach()


def encoding_of(upload: Upload) -> str:
    """That of the first stretch that is not plain ASCII, less any letter cut off at its end."""
    file = upload.rewound()
    blocks = iter(lambda: file.read(JUDGED_BYTES), b"")
    block = next((block for block in blocks if not block.isascii()), b"")
    block = block.rstrip(bytes(range(128, 256))) if len(block) == JUDGED_BYTES else block
    found = from_bytes(block, cp_isolation=ENCODINGS, threshold=math.inf, enable_fallback=False)
    if (best := found.best()) is None:
        raise InvalidInputError(_NOT_TEXT)
    return best.encoding


def joined(lines: list[str]) -> list[str]:
    """A quoted cell may hold line breaks: its record is joined, and empty lines keep the count."""
    start = 0
    while start < len(lines):
        end = start
        if lines[start].count('"') % 2 and _OPEN_QUOTE.search(lines[start]):
            # Every cell of a header may wrap, so the record goes on while quotes keep coming.
            last = start
            for k in range(start + 1, len(lines)):
                if lines[k].count('"') % 2:
                    end = k
                    break
                last = k if '"' in lines[k] else last
                if k - last >= QUOTED_LINES or k - start > limits.MAX_NODES:
                    break
            lines[start : end + 1] = [" ".join(lines[start : end + 1]), *[""] * (end - start)]
        start = end + 1
    return lines


def read_rows(upload: Upload, separators: str = "\t;,") -> list[list[str]]:
    """The cells of a small text file that holds labels, not measurements."""
    if upload.size() > limits.MAX_LINE_LENGTH:
        raise TooLargeError(f"the file is past the limit of {limits.MAX_LINE_LENGTH:,} bytes.")
    text = "".join(pieces(upload, encoding_of(upload)))
    lines = [line for line in joined(text.split("\n")) if line.strip() and line[:2] != "# "]
    separator = next((s for s in separators if 2 * sum(s in x for x in lines) > len(lines)), "\t")
    return [row for line in lines if any(row := split(line, separator))]
