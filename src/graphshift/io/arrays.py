"""Tables from arrays: in memory, or in npy files. Nothing is ever unpickled."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import clip, decoding, quote
from graphshift.io.source import Upload
from graphshift.io.table import CHUNK_CELLS, Table, check_held, head_rows
from graphshift.limits import MAX_UPLOAD_BYTES

NUMERIC_KINDS = "biuf"


def array_table(value: Any) -> Table:
    """The table in an array or in nested lists. A vector is one column."""
    array = as_numbers(value)
    if array.ndim > 2:
        array = array.squeeze()
    if array.ndim > 2:
        raise InvalidInputError(
            f"this array has the shape {array.shape}, but a table has two dimensions. Give one "
            "table for each process, or put the array in a bundle."
        )
    matrix = array.reshape(-1, 1) if array.ndim < 2 else array
    return sliced_table(len(matrix), matrix.shape[1], lambda start, stop: matrix[start:stop])


def sliced_table(rows: int, width: int, read: Callable[[int, int], NDArray[Any]]) -> Table:
    """The table whose rows from `start` to `stop` are `read(start, stop)`."""
    if not rows or not width:
        raise InvalidInputError("the table is empty.")
    first, step = min(rows, head_rows(width)), max(1, CHUNK_CELLS // width)
    check_held(first * width)

    def numbers(start: int, stop: int) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(read(start, min(stop, rows)), dtype=float)

    def rest() -> Iterator[Array]:
        return (numbers(start, start + step) for start in range(first, rows, step))

    return Table(numbers(0, first), rest if first < rows else None)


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


def _npy_header(upload: Upload) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, the order and the type, once it is sure that the file holds what they claim."""
    size, file = upload.size(), upload.rewound()
    with decoding("npy"):
        major, _ = npy.read_magic(file)
        read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, by_columns, dtype = read(file)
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


def npy_shape(upload: Upload) -> tuple[int, ...]:
    return _npy_header(upload)[0]


def read_npy(upload: Upload) -> NDArray[Any]:
    """The whole array in an npy file."""
    shape, _, dtype = _npy_header(upload)
    check_held(math.prod(shape) * math.ceil(dtype.itemsize / 8))
    with decoding("npy"):
        return np.asarray(npy.read_array(upload.rewound(), allow_pickle=False))


def npy_table(upload: Upload) -> Table:
    """The table in an npy file, read a few rows at a time."""
    shape, by_columns, dtype = _npy_header(upload)
    if len(shape) != 2 or dtype.kind not in NUMERIC_KINDS:
        return array_table(read_npy(upload))
    (rows, width), origin = shape, upload.file.tell()

    def run(first: int, count: int) -> NDArray[Any]:
        upload.file.seek(origin + first * dtype.itemsize)
        return np.frombuffer(upload.file.read(count * dtype.itemsize), dtype)

    def read(start: int, stop: int) -> NDArray[Any]:
        if by_columns and stop - start < rows:
            return np.array([run(c * rows + start, stop - start) for c in range(width)]).T
        flat = run(start * width, (stop - start) * width)
        return flat.reshape(-1, width, order="F" if by_columns else "C")

    return sliced_table(rows, width, read)
