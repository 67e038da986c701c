"""Files that hold several named tables: zip, npz, workbooks and MAT files."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import BinaryIO, cast

from graphshift import limits
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io import convert
from graphshift.io.messages import clip, decoding, quote
from graphshift.io.source import Upload, spool, too_large

CONTAINERS = ("zip", "xls", "mat", "hdf5")
BASE_SECONDS = 30  # For a converter to start on a busy machine; a damaged file can make it loop.
SLOWEST_BYTES_PER_SECOND = 2**17  # Twenty times slower than a workbook is read.
_OUT_OF_ROOM = re.compile(b"memory allocation of|Cell limit exceeded")  # As calamine says it.
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class Container:
    """The members of a file, by name. `files` closes them."""

    def __init__(self, upload: Upload, files: ExitStack) -> None:
        self.files = files
        self.format: str = upload.format()
        self.allowance = upload.allowance()
        if self.format == "zip":
            archive = _open_zip(upload, self.allowance)
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                self.format, self.allowance = "xls", min(self.allowance, limits.MAX_WORKBOOK_BYTES)
                _open_zip(upload, self.allowance)
        if self.format != "zip":
            archive = _open_zip(self._convert(upload), limits.MAX_UPLOAD_BYTES)
        self.archive = archive
        self.members = {
            self._name(member): member
            for member in archive.infolist()
            if member.filename and not member.is_dir() and not is_hidden(member.filename)
        }

    def _name(self, member: zipfile.ZipInfo) -> str:
        """A sheet or a variable goes by its own name, without the suffix that it got here."""
        is_file = self.format == "zip" and not member.filename.endswith(".npy")
        return member.filename if is_file else member.filename.rpartition(".")[0]

    def open(self, name: str) -> Upload:
        member = self.members[name]
        if member.filename.endswith(convert.OPAQUE):
            raise InvalidInputError(
                f"{quote(name)} is a MATLAB object, such as a table or a string array, which only "
                "MATLAB can read. Save it through table2array or cellstr."
            )
        with decoding("zip"):
            stream = self.archive.open(member)
        with stream:
            file = spool(stream, self.files, "zip")
        return Upload(name, file, member.compress_size, len(self.members))

    def _convert(self, upload: Upload) -> Upload:
        parser = "workbook" if self.format == "xls" else self.format
        kind = "MAT" if parser in ("mat", "hdf5") else parser
        room = self.allowance if kind == "h5ad" else min(self.allowance, limits.MAX_WORKBOOK_BYTES)
        converted = self.files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with tempfile.TemporaryFile() as original:
            shutil.copyfileobj(upload.rewound(), original)
            original.seek(0)
            try:
                child = subprocess.run(
                    [sys.executable, "-P", convert.__file__, parser, str(room)],
                    stdin=original,
                    stdout=converted,
                    stderr=subprocess.PIPE,
                    env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"},
                    timeout=BASE_SECONDS + upload.size() / SLOWEST_BYTES_PER_SECOND,
                )
            except subprocess.TimeoutExpired:
                raise InvalidInputError(f"this {kind} file takes too long to read.") from None
        if child.returncode == convert.TOO_LARGE or _OUT_OF_ROOM.search(child.stderr):
            raise too_large(room)
        if child.returncode:
            lines = child.stderr.decode(errors="replace").splitlines()
            cause = next((line for line in reversed(lines) if "Error: " in line), "it is damaged")
            raise InvalidInputError(
                f"this is not a readable {kind} file ({clip(cause, 200)}). Save it again."
            )
        return Upload(upload.name, cast(BinaryIO, converted))


def is_hidden(name: str) -> bool:
    """What macOS and Office leave beside the files."""
    parts = PurePosixPath(name).parts
    return any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in parts)


def _open_zip(upload: Upload, allowance: int) -> zipfile.ZipFile:
    """An archive within the limits. `zipfile` never reads a member past its declared size."""
    with decoding("zip"):
        archive = zipfile.ZipFile(upload.rewound())
    members = archive.infolist()
    if len(members) > limits.MAX_MEMBERS:
        raise TooLargeError(
            f"this holds more than {limits.MAX_MEMBERS:,} files, sheets or variables, the limit."
        )
    if sum(member.file_size for member in members) > allowance:
        raise too_large(allowance)
    if any(member.compress_type > zipfile.ZIP_DEFLATED for member in members):
        # The other methods unpack a whole read at once, which no declared size bounds.
        raise InvalidInputError("the archive uses a rare compression. Save it as a standard zip.")
    return archive
