"""The one door from anything that holds a table, a list of labels or a count."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from graphshift.errors import InvalidInputError
from graphshift.io.anndata import anndata_table, h5ad_table
from graphshift.io.arrays import array_table, npy_table, read_npy
from graphshift.io.cells import is_number
from graphshift.io.containers import CONTAINERS, Container
from graphshift.io.documents import is_json, read_document
from graphshift.io.frames import frame_table, parquet_table, polars_table
from graphshift.io.labels import with_named_rows
from graphshift.io.lines import read_rows
from graphshift.io.messages import decoding, listing, quote
from graphshift.io.names import field_of
from graphshift.io.nodes import check_node_count
from graphshift.io.source import Member, is_file, open_file
from graphshift.io.table import Labels, Table, as_label
from graphshift.io.text import read_text

MAX_NESTING = 2  # A zip may hold a workbook, but not a zip of workbooks.
MAX_COUNT = 10**15  # Exact in a float, and more samples than anyone has.
_LABEL_HEADERS = ("node", "nodes", "label", "labels", "name", "names", "id")


def open_table(source: Any, files: ExitStack, field: str, missing: Iterable[object] = ()) -> Table:
    """The table in an array, a frame or a file.

    `field` picks one from a file with several, and the words among `missing` are read as gaps.
    """
    words = {word for word in map(as_label, missing) if not is_number(word)}
    return with_named_rows(_read(source, files, field, words, depth=0))


def _read(source: Any, files: ExitStack, field: str, missing: Collection[str], depth: int) -> Table:
    if isinstance(source, Member):
        source = source.value
    if hasattr(type(source), "var_names"):
        return anndata_table(source, missing)
    if type(source).__module__.startswith("polars"):
        source = source.to_frame() if hasattr(source, "to_frame") else source
        return polars_table(source.lazy(), missing)
    if not is_file(source):
        if hasattr(source, "to_pandas"):  # Arrow and xarray.
            source = source.to_pandas()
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
    """An array; or as JSON holds a frame: columns by name, records, or rows that hold text."""
    top = value[0] if isinstance(value, list) and value else None
    cells = top if isinstance(top, list) else []
    if not isinstance(top, dict) and not isinstance(value, dict) and str not in map(type, cells):
        return array_table(value)
    import pandas as pd

    has_header = bool(cells) and all(isinstance(cell, str) for cell in cells)
    with decoding("JSON"):
        if cells and {*map(len, value)} != {len(cells)}:
            raise InvalidInputError("the rows differ in length. Give every row the same columns.")
        frame = pd.DataFrame(value[1:], columns=top) if has_header else pd.DataFrame(value)
        return frame_table(frame, missing)


def _member_table(container: Container, field: str, missing: Collection[str], depth: int) -> Table:
    """The member that is named for the field, or else the only one that is a table."""

    def named(wanted: str) -> list[str]:
        return [name for name in container.members if field_of(name) == wanted]

    def read(name: str) -> Table:
        return _read(container.open(name), container.files, field, missing, depth + 1)

    names = named(field) or [name for name in container.members if name not in named("nodes")]
    if len(names) == 1:
        tables = {names[0]: read(names[0])}
    else:
        tables = {}
        for name in names:
            with suppress(InvalidInputError):  # Notes and settings lie beside the table.
                if len(tables) < 2 and min((table := read(name)).head.shape) > 1:
                    tables[name] = table
    if len(tables) != 1:
        raise InvalidInputError(
            f"the file holds {listing(names) or 'nothing'}, so it is ambiguous which is the table. "
            f"Keep one, name it {field}, or give the whole file as a bundle."
        )
    ((name, table),) = tables.items()
    if len(names) > 1:
        table.notes.append(f"read {quote(name)}, the only table in the file")
    if not (table.columns or table.side) and len(named("nodes")) == 1:
        labels = read_labels(container.open(named("nodes")[0]), container.files)
        if len(labels) == table.width:
            return replace(table, columns=labels, first_row=None, first_column=None)
        if len(labels) == len(table.head) and not table.rest:
            return replace(table, rows=labels, first_row=None, first_column=None)
    return table


def read_labels(source: Any, files: ExitStack) -> Labels:
    """Labels from a sequence, or from a file: a JSON list, or one row or one column of text."""
    if is_file(source):
        upload = open_file(source, files)
        if upload.format() in CONTAINERS:
            container = Container(upload, files)
            if len(container.members) != 1:
                raise InvalidInputError("the file must hold one list of labels and nothing else.")
            upload = container.open(*container.members)
        if upload.format() == "npy":
            source = read_npy(upload)
        else:
            source = read_document(upload) if is_json(upload) else _listed(read_rows(upload))
    if isinstance(source, np.ndarray):
        source = source.ravel()
    if not isinstance(source, Iterable) or isinstance(source, set | frozenset | dict):
        raise InvalidInputError("give a list of labels, in the order of the columns.")
    labels = list(source) if not isinstance(source, np.ndarray) else source
    check_node_count(len(labels))
    for label in labels:
        if label is None or isinstance(label, list | dict):
            raise InvalidInputError(f"{quote(label)} is not a label. Give a list of texts.")
    return tuple(map(as_label, labels))


def _listed(rows: list[list[str]]) -> list[str]:
    """The one row; or the column that is headed as the labels, or that stands alone."""
    if len(rows) < 2:
        return [cell for row in rows for cell in row if cell]
    heads = [cell.lower() for cell in rows[0]]
    if headed := next((name for name in _LABEL_HEADERS if name in heads), None):
        column = heads.index(headed)
        return [row[column] if len(row) > column else "" for row in rows[1:]]
    filled = [[cell for cell in row if cell] for row in rows]
    if len(filled[0]) == 1 < len(filled[1]) and not heads[0]:
        filled = filled[1:]  # R and pandas write a vector under a header, and count its rows.
    if any(len(row) > 1 + row[0].isdigit() for row in filled):
        raise InvalidInputError("the labels must be one row, one column, or a column headed node.")
    return [row[-1] for row in filled]


def read_count(source: Any, files: ExitStack) -> int:
    """A number of samples, given as a number or in a file."""
    if isinstance(source, str) and source.isdecimal():
        source = float(source)
    values = open_table(source, files, "samples").head
    if values.size != 1:
        raise InvalidInputError(
            "this must be one number, the count of samples. Give a table of samples as "
            "observations."
        )
    count = values.item()
    if not (2 <= count <= MAX_COUNT and count.is_integer()):
        raise InvalidInputError(f"{count:g} is not a whole number from 2 to {MAX_COUNT:.0e}.")
    return int(count)
