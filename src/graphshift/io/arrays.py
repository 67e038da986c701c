"""Tables from arrays: in memory, or in npy files. Nothing is ever unpickled."""

import math
from collections.abc import Callable, Sequence
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import clip, decoding, quote
from graphshift.io.source import Upload
from graphshift.io.table import CHUNK_CELLS, Chunk, Table, check_held, streamed
from graphshift.limits import MAX_UPLOAD_BYTES

NUMERIC_KINDS = "biuf"

Header = tuple[tuple[int, ...], bool, np.dtype[Any]]


def array_table(value: Any) -> Table:
    """The table in an array or in nested lists. A vector is one column."""
    array = as_numbers(value)
    if (array := array.squeeze() if array.ndim > 2 else array).ndim > 2:
        raise InvalidInputError(
            f"this array has the shape {array.shape}, but a table has two dimensions. Give one "
            "table for each process, or put the array in a bundle."
        )
    matrix = array.reshape(-1, 1) if array.ndim < 2 else array
    return sliced(lambda start, stop: (matrix[start:stop], ()), matrix.shape)


def sliced(
    read: Callable[[int, int], Chunk], shape: Sequence[int], cells: int = CHUNK_CELLS, **about: Any
) -> Table:
    """The table whose rows from `start` to `stop` are `read(start, stop)`, so many `cells` each."""
    rows, step = shape[0], 1 + cells // (1 + shape[1])
    return streamed(lambda: (read(k, min(k + step, rows)) for k in range(0, rows, step)), **about)


def as_numbers(value: Any) -> NDArray[Any]:
    """An array of real numbers, in which None and masked entries are NaN."""
    if hasattr(value, "toarray"):  # A SciPy sparse matrix.
        check_held(math.prod(value.shape))
        value = value.toarray()
    try:
        array = np.asarray(value)
        if array.dtype == object:
            array = array.astype(float)
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidInputError(_fault(value)) from error
    if array.dtype.kind == "c":
        raise InvalidInputError("the numbers are complex, but must be real.")
    if array.dtype.kind not in NUMERIC_KINDS:
        raise InvalidInputError(_fault(value))
    return np.where(value.mask, np.nan, array) if np.ma.is_masked(value) else array


def _fault(value: Any) -> str:
    """Where nested lists stop being a table of numbers."""
    rows = value if isinstance(value, list | tuple) else []
    rows = [row.tolist() if isinstance(row, np.ndarray) else row for row in rows]
    rows = [row if isinstance(row, list | tuple) else [row] for row in rows]
    for i, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            return f"row {i} has {len(row)} numbers, but row 1 has {len(rows[0])}."
        for j, cell in enumerate(row, 1):
            if cell is not None and not isinstance(cell, int | float | np.number):
                return f"row {i}, column {j}: {quote(cell)} is not a number."
    kind = clip(getattr(value, "dtype", type(value).__name__))
    return f"a table of numbers is needed, but this holds {kind}."


def npy_header(file: IO[bytes]) -> Header:
    """The shape, whether it is stored by columns, and the type."""
    with decoding("npy"):
        major, _ = npy.read_magic(file)
        return (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(file)


def checked_header(upload: Upload) -> Header:
    """The header, once it is sure that the file holds what it claims."""
    size, file = upload.size(), upload.rewound()
    shape, by_columns, dtype = npy_header(file)
    if dtype.hasobject:
        raise InvalidInputError(
            "the array holds Python objects, which are never unpickled. Save numbers as floats "
            "and labels as strings."
        )
    claimed, held = math.prod(shape) * dtype.itemsize, size - file.tell()
    if claimed > held or claimed <= 0 or min(shape, default=1) < 1:
        error = TooLargeError if claimed > MAX_UPLOAD_BYTES else InvalidInputError
        raise error(
            f"the header claims an array of the shape {clip(shape)}, but the file holds "
            f"{held:,} bytes of data. It is empty, cut short or damaged: save it again."
        )
    return shape, by_columns, dtype


def read_npy(upload: Upload) -> NDArray[Any]:
    """The whole array in an npy file."""
    shape, _, dtype = checked_header(upload)
    check_held(math.prod(shape) * math.ceil(dtype.itemsize / 8))
    with decoding("npy"):
        return np.asarray(npy.read_array(upload.rewound(), allow_pickle=False))


def npy_rows(upload: Upload) -> Callable[[int, int], NDArray[Any]]:
    """A function that reads the rows from `start` to `stop` of a vector or a matrix."""
    shape, by_columns, dtype = checked_header(upload)
    rows, width, origin = shape[0], math.prod(shape[1:]), upload.file.tell()

    def run(first: int, count: int) -> NDArray[Any]:
        upload.file.seek(origin + first * dtype.itemsize)
        return np.frombuffer(upload.file.read(count * dtype.itemsize), dtype)

    def read(start: int, stop: int) -> NDArray[Any]:
        if by_columns and stop - start < rows:
            return np.array([run(c * rows + start, stop - start) for c in range(width)]).T
        flat = run(start * width, (stop - start) * width)
        return flat.reshape(-1, *shape[1:], order="F" if by_columns else "C")

    return read


def npy_table(upload: Upload) -> Table:
    """The table in an npy file, read a few rows at a time."""
    shape, _, dtype = checked_header(upload)
    if len(shape) != 2 or dtype.kind not in NUMERIC_KINDS:
        return array_table(read_npy(upload))
    read = npy_rows(upload)
    return sliced(lambda start, stop: (read(start, stop), ()), shape)
