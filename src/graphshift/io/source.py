"""Files, wherever they lie: opening them, telling their format, and unpacking them safely."""

import gzip
import os
import shutil
import tempfile
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO, Literal, cast

from graphshift import limits
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import clip, decoding

Format = Literal["text", "gzip", "zip", "npy", "mat", "hdf5", "parquet", "xls"]

COPY_BYTES = 2**20  # Large enough that a copy runs at the speed of the disk.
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

    def size(self) -> int:
        return self.file.seek(0, os.SEEK_END)

    def rewound(self) -> BinaryIO:
        self.file.seek(0)
        return self.file

    def format(self) -> Format:
        """By content: names lie, and a part of a request may have none."""
        start = self.rewound().read(max(map(len, _SIGNATURES)))
        return next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), "text")


def is_file(source: object) -> bool:
    return isinstance(source, Upload | str | os.PathLike)


def file_name(source: object) -> str:
    """What to call `source` in a message; empty unless it is a file or came from one."""
    if isinstance(source, str | os.PathLike):
        return clip(os.fspath(source), 200)
    return clip(source.name, 200) if isinstance(source, Upload | Member) else ""


@dataclass(frozen=True)
class Member:
    """An array from a bundle, with the name that it had there."""

    name: str
    value: object


def open_file(source: object, files: ExitStack) -> Upload:
    """The file behind a path or an upload, unpacked if it is gzip. `files` closes it."""
    if not isinstance(source, Upload):
        path = Path(cast(str, source)).expanduser()
        try:
            file: BinaryIO = files.enter_context(path.open("rb"))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise InvalidInputError(f"the file cannot be opened: {cause}.") from error
        source = Upload(str(path), file if file.seekable() else spool(file, files))
    if source.format() != "gzip":
        return source
    packed = source.size()
    unpacked = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with gzip.GzipFile(fileobj=source.rewound(), mode="rb") as stream:
        while True:
            with decoding("gzip"):
                piece = stream.read(COPY_BYTES)
            if not piece:
                return Upload(source.name, cast(BinaryIO, unpacked))
            unpacked.write(piece)
            check_unpacked(unpacked.tell(), limits.max_unpacked_bytes(packed))


def spool(stream: IO[bytes], files: ExitStack) -> BinaryIO:
    """A seekable copy of a stream."""
    copy = files.enter_context(tempfile.SpooledTemporaryFile(COPY_BYTES))  # noqa: SIM115
    shutil.copyfileobj(stream, copy, COPY_BYTES)
    return cast(BinaryIO, copy)


def check_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(
            f"the file unpacks to more than {limit // 2**20:,} MB, the limit for its format and "
            "size. Send the tables as plain CSV or npy files."
        )


def open_zip(upload: Upload) -> zipfile.ZipFile:
    """An archive within the limits. `zipfile` never reads a member past its declared size."""
    with decoding("zip"):
        archive = zipfile.ZipFile(upload.rewound())
    if len(archive.infolist()) > limits.MAX_MEMBERS:
        raise TooLargeError(f"the archive holds more than {limits.MAX_MEMBERS:,} files, the limit.")
    if any(m.compress_type > zipfile.ZIP_DEFLATED for m in archive.infolist()):
        # The other methods unpack a whole read at once, which no declared size bounds.
        raise InvalidInputError("the archive uses a rare compression. Save it as a standard zip.")
    check_unpacked(unpacked_size(archive), limits.max_unpacked_bytes(upload.size()))
    return archive


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())
