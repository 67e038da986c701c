"""Turn a workbook, a MAT or an h5ad file into a zip of text or npy, as a program of its own.

The parsers of these formats are native code that holds the GIL, and that a damaged file can crash
or make claim any amount of memory. Here, that costs one child process with a cap on its memory.
It runs by its path and imports only the parser that it needs, so that it starts at once.

    python convert.py FORMAT MOST_BYTES < FILE > ZIP
"""

import csv
import gc
import io
import math
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from graphshift.system import limit_memory

TOO_LARGE = 3  # The exit code for a file that unpacks past its limit.
OPAQUE = ".opaque"  # The suffix of an empty member that stands for a MATLAB object.
BASE_MEMORY = 2**29  # What Python and the parser take before they read anything.
MEMORY_FACTOR = 2.5  # A parser holds an array, and a copy of it in another order.
COPY_CELLS = 2**22  # Many rows at once, or a compressed block would be unpacked for each.

Variables = Iterator[tuple[str, Any]]


class Output:
    """A zip on standard output, whose members may add up to `room` bytes."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.archive = zipfile.ZipFile(sys.stdout.buffer, "w")

    def claim(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise MemoryError

    def sheet(self, name: str, rows: Iterator[list[Any]]) -> None:
        member = self.archive.open(f"{name}.tsv", "w", force_zip64=True)
        with io.TextIOWrapper(member, "utf-8", newline="") as text:
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            for row in rows:
                self.claim(writer.writerow(map(_cell, row)))

    def array(self, name: str, array: Any) -> None:
        import numpy as np

        if array is None:
            self.archive.writestr(name + OPAQUE, b"")
        elif array.size:
            self.claim(array.nbytes)
            with self.archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if isinstance(array, np.ndarray):
                    np.save(member, array, allow_pickle=False)
                    return
                about = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
                np.lib.format.write_array_header_1_0(member, about)
                step = max(1, COPY_CELLS * len(array) // array.size)
                for start in range(0, len(array), step):  # An HDF5 dataset, of any size.
                    member.write(array[start : start + step].tobytes())

    def fits(self, shape: tuple[int, ...]) -> None:
        if 8 * math.prod(shape) > self.room:
            raise MemoryError


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    return int(value) if isinstance(value, bool) else " ".join(str(value).splitlines())


def workbook(output: Output) -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    for about in book.sheets_metadata:
        if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(about.name)
            if sheet.height:
                output.sheet(about.name, iter(sheet.iter_rows()))


def _cells(name: str, items: list[Variables]) -> Variables:
    """A cell array of texts, or of numbers, is one vector; any other is one variable a cell."""
    import numpy as np

    cells = [list(item) for item in items]
    lone = [cell[0][1] for cell in cells if len(cell) == 1 and not cell[0][0]]
    if cells and len(lone) == len(cells) and all(v is not None and v.size == 1 for v in lone):
        yield name, np.concatenate([value.ravel() for value in lone])
        return
    for k, cell in enumerate(cells, 1):
        yield from ((f"{name}_{k}{inner}", value) for inner, value in cell)


def mat(output: Output) -> None:
    import numpy as np
    from scipy.io import loadmat, matlab, whosmat
    from scipy.sparse import issparse

    def walk(name: str, value: Any) -> Variables:
        if issparse(value):
            output.fits(value.shape)
            yield name, value.toarray()
        elif isinstance(value, matlab.MatlabOpaque | matlab.MatlabObject | matlab.MatlabFunction):
            yield name, None
        elif value.dtype.names:
            for k, record in enumerate(value.ravel("F"), 1):
                for field in value.dtype.names:
                    yield from walk(f"{name}{f'_{k}' * (value.size > 1)}/{field}", record[field])
        elif value.dtype == object:
            yield from _cells(name, [walk("", item) for item in value.ravel("F")])
        else:
            yield name, np.asarray(value)

    # One at a time, since SciPy files every object, such as a string or a table, under 'None'.
    for _, variable in matlab.varmats_from_mat(sys.stdin.buffer):
        with suppress(TypeError):  # An object has no shape.
            output.fits(whosmat(variable)[0][1])
        for key, value in loadmat(variable).items():
            if not key.startswith("__"):
                name = value[0][0].decode() if key == "None" else key
                for path, array in walk(name, value):
                    output.array(path, array)


def _children(group: Any) -> dict[str, Any]:
    """Hard links only: any other may point at another file on this machine."""
    import h5py

    names = (n for n in group if isinstance(group.get(n, getlink=True), h5py.HardLink))
    return {name: group[name] for name in names if not name.startswith("#")}


def _local(dataset: Any) -> Any:
    if dataset.external or dataset.is_virtual:
        raise ValueError("a variable is stored in another file")
    return dataset


def h5ad(output: Output) -> None:
    """X, obs and the names in var, under their paths; and the attributes that describe them."""
    import h5py
    import numpy as np

    def copy(name: str, node: Any) -> None:
        if isinstance(node, h5py.Group):
            for key in {"shape", "encoding-type", "_index", "column-order"} & {*node.attrs}:
                output.array(f"{name}/@{key}", np.array(np.ravel(node.attrs[key]).tolist()))
            for key, child in _children(node).items():
                if name != "var" or key == node.attrs["_index"]:
                    copy(f"{name}/{key}", child)
        elif h5py.check_string_dtype(node.dtype):
            output.fits(node.shape)
            output.array(name, np.array(_local(node)[()].tolist()))
        elif node.dtype.kind in "biuf":
            output.array(name, _local(node))

    with h5py.File(sys.stdin.buffer, "r") as file:
        for name, node in _children(file).items():
            if name in ("X", "obs", "var"):
                copy(name, node)


def hdf5(output: Output) -> None:
    import h5py
    import numpy as np

    def read(dataset: Any) -> Any:
        output.fits(dataset.shape)
        return np.asarray(_local(dataset)[()])

    def walk(name: str, node: Any) -> Variables:
        kind = np.array(node.attrs.get("MATLAB_class", "")).astype(str).item()
        if "MATLAB_object_decode" in node.attrs:
            yield name, None
        elif "MATLAB_sparse" in node.attrs:
            from scipy import sparse  # Takes longer to load than most files to read.

            parts = {key: read(value) for key, value in _children(node).items()}
            shape = int(node.attrs["MATLAB_sparse"]), len(parts["jc"]) - 1
            output.fits(shape)
            stored = (parts["data"], parts["ir"], parts["jc"]) if "data" in parts else shape
            yield name, sparse.csc_array(stored, shape).toarray()  # All zero, it stores no data.
        elif isinstance(node, h5py.Group):
            for field, child in _children(node).items():
                yield from walk(f"{name}/{field}".lstrip("/" * (node is file)), child)
        elif node.attrs.get("MATLAB_empty", 0):
            return
        elif h5py.check_ref_dtype(node.dtype):
            yield from _cells(name, [walk("", file[ref]) for ref in read(node).ravel()])
        elif kind == "char":
            rows = np.atleast_2d(read(node).T).astype("<u2")
            yield name, np.array([row.tobytes().decode("utf-16-le") for row in rows])
        elif h5py.check_string_dtype(node.dtype):
            yield name, np.array([text.decode() for text in read(node).ravel()])
        else:
            yield name, read(node).T if kind or by_matlab else read(node)

    by_matlab = sys.stdin.buffer.read(6) == b"MATLAB"
    with h5py.File(sys.stdin.buffer, "r") as file:
        for name, array in walk("", file):
            output.array(name, array)


def main(format: str, most_bytes: str) -> int:
    limit_memory(BASE_MEMORY + int(MEMORY_FACTOR * int(most_bytes)))
    gc.disable()  # The process is short, and mostly imports.
    output = Output(int(most_bytes))
    try:
        {"workbook": workbook, "mat": mat, "hdf5": hdf5, "h5ad": h5ad}[format](output)
    except MemoryError:
        return TOO_LARGE
    output.archive.close()
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
