"""Files, wherever they lie: opening them, telling their format, and unpacking them safely."""

import gzip
import io
import os
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, BinaryIO, Literal, cast

from graphshift import limits
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import clip, decoding

Format = Literal["text", "gzip", "zip", "npy", "mat", "hdf5", "h5ad", "parquet", "xls"]

COPY_BYTES = 2**20  # Large enough that a copy runs at the speed of the disk.
JUDGED_BYTES = 2**16  # Enough to show the format or the encoding.
_SIGNATURES: dict[bytes, Format] = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\x93NUMPY": "npy",
    b"MATLAB 5.0 MAT": "mat",
    b"MATLAB 7.3 MAT": "hdf5",
    b"\x89HDF": "hdf5",
    b"PAR1\x15": "parquet",
    b"\xd0\xcf\x11\xe0": "xls",
}


@dataclass(frozen=True)
class Upload:
    """A seekable named file, usable wherever a path is."""

    name: str
    file: BinaryIO
    packed: int | None = None
    """The bytes that it took inside another file, if it came from one."""
    siblings: int = 1
    """The number of files that came together, and so share one allowance."""

    def allowance(self) -> int:
        """The most bytes that it may unpack to."""
        return limits.max_unpacked_bytes(self.packed or self.size(), self.siblings)

    def size(self) -> int:
        return self.file.seek(0, os.SEEK_END)

    def rewound(self) -> BinaryIO:
        self.file.seek(0)
        return self.file

    def format(self) -> Format:
        """By content: names lie, and a part of a request may have none."""
        start = self.rewound().read(JUDGED_BYTES)
        if start.startswith(b"\x89HDF") and (b"anndata" in start or ".h5ad" in self.name.lower()):
            return "h5ad"
        return next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), "text")


def is_file(source: object) -> bool:
    return isinstance(source, Upload | str | os.PathLike)


def file_name(source: object) -> str:
    """What to call `source` in a message; empty unless it is a file."""
    if isinstance(source, str | os.PathLike):
        return clip(os.fspath(source), 200)
    return clip(source.name, 200) if isinstance(source, Upload) else ""


def place_of(field: str, source: object) -> str:
    return f"{field} ({name})" if (name := file_name(source)) else field


def open_file(source: object, files: ExitStack) -> Upload:
    """The file behind a path or an upload, unpacked if it is gzip. `files` closes it."""
    if not isinstance(source, Upload):
        try:
            path = Path(cast(str, source)).expanduser()
            file: BinaryIO = files.enter_context(path.open("rb"))
        except (OSError, ValueError, RuntimeError) as error:
            cause = getattr(error, "strerror", error)
            raise InvalidInputError(f"the file cannot be opened: {cause}.") from error
        source = Upload(str(path), file if file.seekable() else spool(file, files, "piped"))
    if source.format() != "gzip":
        return source
    packed, allowance = source.packed or source.size(), source.allowance()
    with gzip.GzipFile(fileobj=source.rewound(), mode="rb") as stream:
        return replace(source, file=spool(stream, files, "gzip", allowance), packed=packed)


def spool(
    stream: IO[bytes] | io.BufferedIOBase,
    files: ExitStack,
    kind: str,
    allowance: int = limits.MAX_UPLOAD_BYTES,
) -> BinaryIO:
    """A seekable copy of a stream, on disk unless it is small."""
    copy = files.enter_context(tempfile.SpooledTemporaryFile(COPY_BYTES))  # noqa: SIM115
    while True:
        with decoding(kind):
            piece = stream.read(COPY_BYTES)
        if not piece:
            return cast(BinaryIO, copy)
        copy.write(piece)
        if copy.tell() > allowance:
            raise too_large(allowance)


def too_large(allowance: int) -> TooLargeError:
    return TooLargeError(
        f"the file unpacks to more than {allowance // 2**20:,} MB, the limit for its format and "
        "size. Send the tables as plain CSV or npy files."
    )
