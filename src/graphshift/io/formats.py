"""The one door from anything that holds a table."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from graphshift.errors import InvalidInputError
from graphshift.io.anndata import anndata_table, h5ad_table
from graphshift.io.arrays import array_table, npy_table
from graphshift.io.cells import is_number
from graphshift.io.containers import CONTAINERS, Container
from graphshift.io.documents import is_json, read_document
from graphshift.io.frames import frame_table, polars_table
from graphshift.io.labels import as_label
from graphshift.io.lists import read_labels
from graphshift.io.messages import decoding, listing, quote
from graphshift.io.names import field_of
from graphshift.io.parquet import parquet_table
from graphshift.io.source import is_file, open_file
from graphshift.io.table import Table
from graphshift.io.text import read_text

MAX_NESTING = 2  # A zip may hold a workbook, but not a zip of workbooks.


def open_table(
    source: Any, files: ExitStack, field: str, missing: Iterable[object] = (), depth: int = 0
) -> Table:
    """The table in an array, a frame or a file.

    `field` picks one from a file with several, and the words among `missing` are read as gaps.
    """
    missing = {word for word in map(as_label, missing) if not is_number(word)}
    if hasattr(type(source), "var_names"):
        return anndata_table(source, missing)
    if type(source).__module__.startswith("polars"):
        source = source.to_frame() if hasattr(source, "to_frame") else source
        return polars_table(source.lazy(), missing)
    if not is_file(source):
        source = source.to_pandas() if hasattr(type(source), "to_pandas") else source
        return frame_table(source, missing) if hasattr(source, "iloc") else _nested(source, missing)
    upload = open_file(source, files)
    match upload.format():
        case "npy":
            return npy_table(upload)
        case "h5ad":
            return h5ad_table(Container(upload, files), missing)
        case "parquet":
            return parquet_table(upload, files, missing)
        case "text" if is_json(upload):
            return _nested(read_document(upload), missing)
        case "text":
            return read_text(upload, missing)
        case kind if kind in CONTAINERS and depth < MAX_NESTING:
            return _member_table(Container(upload, files), field, missing, depth)
    raise InvalidInputError("this is an archive inside an archive. Unpack it first.")


def _nested(value: Any, missing: Collection[str]) -> Table:
    """An array; or a frame as columns by name, as records, or as rows that hold text."""
    if getattr(getattr(value, "dtype", None), "names", None):
        value = {name: value[name] for name in value.dtype.names}
    top = value[0] if isinstance(value, list) and value else None
    cells = top if isinstance(top, list) else []
    if not isinstance(top, dict) and not isinstance(value, dict) and str not in map(type, cells):
        return array_table(value)
    import pandas as pd

    has_header = bool(cells) and all(isinstance(cell, str) for cell in cells)
    with decoding("JSON"):
        if cells and {*map(len, value)} != {len(cells)}:
            raise InvalidInputError("the rows differ in length. Give every row the same columns.")
        value = {"data": value[1:], "columns": top} if has_header else value
        is_split = isinstance(value, dict) and value.keys() - {"index"} == {"data", "columns"}
        return frame_table(pd.DataFrame(**value) if is_split else pd.DataFrame(value), missing)


def _member_table(container: Container, field: str, missing: Collection[str], depth: int) -> Table:
    """The member that is named for the field, or else the only one that is a table."""

    def named(wanted: str) -> list[str]:
        return [name for name in container.members if field_of(name) == wanted]

    def read(name: str) -> Table:
        return open_table(container.open(name), container.files, field, missing, depth + 1)

    names = named(field) or [name for name in container.members if name not in named("nodes")]
    if len(names) == 1:
        tables = {names[0]: read(names[0])}
    else:
        tables = {}
        for name in names:
            with suppress(InvalidInputError):  # Notes and settings lie beside the table.
                if len(tables) < 2 and min((table := read(name)).values.shape) > 1:
                    tables[name] = table
    if len(tables) != 1:
        raise InvalidInputError(
            f"the file holds {listing(names) or 'nothing'}, so it is ambiguous which is the table. "
            f"Keep one, name it {field}, or give the whole file as a bundle."
        )
    ((name, table),) = tables.items()
    if len(names) > 1:
        table.notes.add(f"read {quote(name)}, the only table in the file")
    if not (table.columns or table.side) and len(named("nodes")) == 1:
        labels = read_labels(container.open(named("nodes")[0]), container.files)
        if len(labels) == table.width:
            return replace(table, columns=labels, first_row=None)
        if len(labels) == len(table) and not table.rest:
            return replace(table, side={"": np.array(labels, object)}, first_row=None)
    return table
