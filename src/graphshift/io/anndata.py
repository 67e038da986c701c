"""AnnData, as an object or an h5ad file: X under the names in var, and obs beside it."""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from graphshift import limits
from graphshift.errors import InvalidInputError
from graphshift.io.arrays import as_numbers, npy_rows, read_npy, sliced
from graphshift.io.containers import Container
from graphshift.io.frames import FRAME_CELLS, as_texts
from graphshift.io.labels import as_label
from graphshift.io.messages import decoding
from graphshift.io.source import too_large
from graphshift.io.table import Chunk, Table

BAND_ENTRIES = 2**23  # Of a matrix that is stored by columns: gathered at once, in about 200 MB.
_NO_X = "this AnnData has no X. Put the measurements there, as in adata.X = adata.layers['counts']."

Rows = Callable[[int, int], Any]
"""Gives the rows of X from one position to another, dense or sparse."""


def anndata_table(data: Any, missing: Collection[str]) -> Table:
    """The table in an AnnData object, in memory or backed."""
    if (matrix := data.X) is None:
        raise InvalidInputError(_NO_X)
    if getattr(matrix, "format", "") == "csc" and hasattr(matrix, "tocsr"):
        matrix = matrix.tocsr()
    return _table(lambda start, stop: matrix[start:stop], data.obs, data.var_names, missing)


def h5ad_table(file: Container, missing: Collection[str]) -> Table:
    """The table in an h5ad file of anndata 0.7 or later. Only obs is held whole."""
    import pandas as pd

    def read(name: str) -> Any:
        values = read_npy(file.open(name))
        return np.char.decode(values).astype(object) if values.dtype.kind == "S" else values

    def column(name: str) -> Any:
        older = "obs/__categories/" + name.removeprefix("obs/")
        for codes, levels in ((f"{name}/codes", f"{name}/categories"), (name, older)):
            if codes in file.members and (codes != name or levels in file.members):
                return np.array([*column(levels), None], object)[read(codes)]  # A gap is -1.
        if f"{name}/mask" in file.members:
            return np.where(read(f"{name}/mask"), None, read(f"{name}/values"))
        return read(name) if name in file.members else []

    if not file.members.keys() & {"X", "X/indptr"}:
        raise InvalidInputError(_NO_X)
    if "obs/@_index" not in file.members:
        raise InvalidInputError("this h5ad file is of an old kind. Save it again with anndata.")
    with decoding("h5ad"):
        index, names = (read(f"{part}/@_index")[0] for part in ("obs", "var"))
        obs = pd.DataFrame(
            {name: column(f"obs/{name}") for name in column("obs/@column-order")},
            pd.Index(column(f"obs/{index}"), name=None if index == "_index" else index),
        )
        labels = column(f"var/{names}")
        if len(obs) * len(labels) > limits.MAX_UPLOAD_BYTES:
            raise too_large(limits.MAX_UPLOAD_BYTES)
        if "X" in file.members:
            rows = npy_rows(file.open("X"))
        else:
            by_rows = read("X/@encoding-type")[0] == "csr_matrix"
            rows = _sparse_rows(file, read("X/indptr"), (len(obs), len(labels)), by_rows)
    return _table(rows, obs, labels, missing)


def _sparse_rows(file: Container, starts: Any, shape: tuple[int, int], by_rows: bool) -> Rows:
    """From the arrays of CSR or CSC. Rows of CSC cost a pass, so a band of them is kept."""
    from scipy.sparse import coo_array, vstack

    data, indices = (npy_rows(file.open(f"X/{part}")) for part in ("data", "indices"))
    count = max(1, int(starts[-1]))
    height = -(-shape[0] // (1 + count // BAND_ENTRIES))

    def entries(first: int, last: int) -> tuple[Any, Any, Any]:
        """The values in these rows of CSR or columns of CSC, with their two positions."""
        lines = np.arange(first, last, dtype=np.int32).repeat(np.diff(starts[first : last + 1]))
        begin, end = int(starts[first]), int(starts[last])
        return data(begin, end).astype(float), lines, indices(begin, end)

    @lru_cache(1)
    def band(k: int) -> Any:
        step, parts = max(1, FRAME_CELLS * shape[1] // count), []
        for first in range(0, shape[1], step):
            values, columns, rows = entries(first, min(first + step, shape[1]))
            kept = rows // height == k
            parts.append((values[kept], rows[kept] - k * height, columns[kept]))
        values, *places = map(np.concatenate, zip(*parts, strict=True))
        return coo_array((values, places), (height, shape[1])).tocsr()

    def read(start: int, stop: int) -> Any:
        if by_rows:
            values, rows, columns = entries(start, stop)
            return coo_array((values, (rows - start, columns)), (stop - start, shape[1]))
        bands = range(start // height, (stop - 1) // height + 1)
        return vstack([band(k)[max(0, start - k * height) : stop - k * height] for k in bands])

    return read


def _table(rows: Rows, obs: Any, names: Iterable[object], missing: Collection[str]) -> Table:
    labels = tuple(map(as_label, names))
    obs = obs.reset_index(names=[obs.index.name or ""], allow_duplicates=True)

    def read(start: int, stop: int) -> Chunk:
        with decoding("AnnData"):
            values = as_numbers(rows(start, stop)).reshape(stop - start, len(labels))
        return values, [as_texts(column, missing) for _, column in obs.iloc[start:stop].items()]

    shape, texts = (len(obs), len(labels)), map(as_label, obs.columns)
    return sliced(read, shape, FRAME_CELLS, texts=texts, rows=1, columns=labels, is_upright=True)
