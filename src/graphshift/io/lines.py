"""The lines of a text file, in pieces small enough to hold."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from graphshift import limits
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.layout import split
from graphshift.io.source import Upload

PIECE_LENGTH = 6 * 2**20  # A few such pieces are all the memory that a file takes.
JUDGED_BYTES = 2**16
QUOTED_LINES = 3  # A label wraps over a few lines at most; a longer one is a stray quote.
_OPEN_QUOTE = re.compile(r'(?:^|[,;|\t ])"(?:[^"]|"")*+$')


def pieces(upload: Upload) -> Iterator[bytes]:
    """The file as UTF-8, in pieces that end with a line."""
    return _as_stored(upload) if is_stored_as_read(upload) else _recoded(upload, _encoding(upload))


def is_stored_as_read(upload: Upload) -> bool:
    """Whether the file is UTF-8 with line feeds."""
    return _encoding(upload).startswith("utf-8") and b"\n" in upload.rewound().read(JUDGED_BYTES)


def _encoding(upload: Upload) -> str:
    """UTF-8, 16 or 32, marked or not."""
    return json.detect_encoding(upload.rewound().read(JUDGED_BYTES))


def _as_stored(upload: Upload) -> Iterator[bytes]:
    """One read for each piece and no copy, which is a quarter of the time of a large table."""
    file, size, start = upload.file, upload.size(), 0
    while start < size:
        file.seek(min(start + PIECE_LENGTH, size))
        file.readline(limits.MAX_LINE_LENGTH)
        check_piece(length := file.tell() - start)
        file.seek(start)
        yield file.read(length).removeprefix(b"" if start else codecs.BOM_UTF8)
        start += length


def _recoded(upload: Upload, encoding: str) -> Iterator[bytes]:
    text = io.TextIOWrapper(upload.rewound(), encoding)
    try:
        with _as_text():
            while piece := text.read(PIECE_LENGTH):
                end = text.readline(limits.MAX_LINE_LENGTH)
                check_piece(len(piece) + len(end))
                yield (piece + end).encode()
    finally:
        with suppress(ValueError):  # Its owner may have closed the file already.
            text.detach()


def is_too_long(length: int) -> bool:
    """Whether a piece of this length ends in a line that is past the limit."""
    return length - PIECE_LENGTH >= limits.MAX_LINE_LENGTH


def check_piece(length: int) -> None:
    if is_too_long(length):
        raise TooLargeError(
            f"a line is past the limit of {limits.MAX_LINE_LENGTH:,} characters. Save the table "
            "with one row for each sample."
        )


@contextmanager
def _as_text() -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InvalidInputError(
            "the file is not UTF-8 or UTF-16 text, nor xlsx, npy, npz, MAT or Parquet. From a "
            "spreadsheet, save it as 'CSV UTF-8' or as xlsx."
        ) from error


def decoded(piece: bytes) -> str:
    """With every kind of line end as a line feed."""
    with _as_text():
        return io.TextIOWrapper(io.BytesIO(piece), "utf-8").read()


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
    text = decoded(b"".join(pieces(upload)))
    lines = [line for line in joined(text.split("\n")) if line.strip() and line[:2] != "# "]
    separator = next((s for s in separators if 2 * sum(s in x for x in lines) > len(lines)), "\t")
    return [row for line in lines if any(row := split(line, separator))]
