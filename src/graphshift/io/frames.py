"""Tables whose columns have names and types: pandas and Polars frames, and Parquet files."""

import io
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from graphshift import limits
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.arrays import NUMERIC_KINDS, sliced_table
from graphshift.io.documents import parse_json
from graphshift.io.messages import decoding, quote
from graphshift.io.source import Upload, too_large
from graphshift.io.table import JUDGED_ROWS, Chunk, Table, Texts, as_label, as_side

FRAME_CELLS = 2**21  # Cutting a frame, or decoding Parquet, costs much for each column and call.


def frame_table(frame: Any, missing: Collection[str]) -> Table:
    """The table in a pandas frame or series."""
    import pandas as pd

    frame = pd.DataFrame(frame).infer_objects()
    judged = frame.iloc[:: 1 + len(frame) // JUDGED_ROWS]
    is_indexed = frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame)))
    table = _table(len(frame), lambda a, b: frame.iloc[a:b], judged, is_indexed, missing)
    is_counted = isinstance(frame.columns, pd.RangeIndex) and frame.columns[0] == 0
    return replace(table, columns=None, first_column=None) if is_counted else table


def _table(
    rows: int,
    cut: Callable[[int, int], Any],
    judged: Any,
    is_indexed: bool,
    missing: Collection[str],
) -> Table:
    """From `cut(start, stop)`, which gives pandas frames, and a frame of rows spread over them."""
    header, types = list(map(as_label, judged.columns)), list(judged.dtypes)

    def holds_text(k: int) -> bool:
        if types[k].kind == "c":
            raise InvalidInputError(f"column {quote(header[k])} holds complex numbers.")
        if types[k].kind in NUMERIC_KINDS:
            return k == 0 < len(header) - 1 and header[0] in cells.UNNAMED
        column = list(as_texts(judged.iloc[:, k], missing))
        is_typed = types[k].kind in "mM" or types[k].name == "category"
        is_empty = all(map(cells.is_gap, column)) and types[k] != np.dtype(object)
        return is_typed or is_empty or cells.holds_text(column, header, k == 0)

    is_text = np.array(list(map(holds_text, range(len(header)))), dtype=bool)
    texts, numbers = np.flatnonzero(is_text), np.flatnonzero(~is_text)
    spelled = [j for j, k in enumerate(numbers) if types[k].kind not in NUMERIC_KINDS]
    levels = ["" if name is None else as_label(name) for name in judged.index.names] * is_indexed

    def read(start: int, stop: int) -> Chunk:
        part = cut(start, stop)
        side = [part.index.get_level_values(k).to_series() for k in range(len(levels))]
        side += [part.iloc[:, k] for k in texts]
        part = part.iloc[:, numbers] if len(texts) else part.copy(deep=False)
        for k in spelled:
            part.isetitem(k, _parsed(part.iloc[:, k], start, missing))
        names = [*levels, *(header[k] for k in texts)]
        values = part.to_numpy(dtype=float, na_value=np.nan)
        return values, as_side(names, (as_texts(column, missing) for column in side))

    table = sliced_table(rows, len(numbers), read, cells=FRAME_CELLS)
    is_small = rows <= limits.MAX_NODES and not table.rest
    first = tuple(map(as_label, table.head[:, 0].tolist())) if is_small else None
    return replace(table, columns=tuple(header[k] for k in numbers), first_column=first)


def as_texts(column: Any, missing: Collection[str]) -> Texts:
    """A pandas series as text: dates in ISO form, and durations in seconds."""
    column = column.dt.total_seconds() if column.dtype.kind == "m" else column
    texts = column.astype(str).str.strip()
    return np.where(column.isna().to_numpy() | texts.isin(missing), "", texts.to_numpy(object))


def _parsed(column: Any, start: int, missing: Collection[str]) -> list[float]:
    """A column of numbers that the frame holds as text."""
    values = []
    for row, text in enumerate(as_texts(column, missing), start + 1):
        if (value := cells.number(text)) is None:
            raise InvalidInputError(
                f"row {row}, column {quote(column.name)}: {quote(text)} is not a number. "
                "Correct it, or list it in missing_values."
            )
        values.append(value)
    return values


def polars_table(frame: Any, missing: Collection[str], stored: Any = ()) -> Table:
    """The table in a lazy Polars frame. `stored` describes an index that pandas saved in it."""
    import pandas as pd
    import polars as pl

    def plain(column: Any, name: str, kind: Any) -> Any:
        if kind.is_numeric() or kind in (pl.Boolean, pl.Null):
            return column if kind.is_integer() else column.cast(pl.Float64)
        if kind.is_nested() or kind == pl.Binary:
            return pl.lit("...").alias(name)
        column = column.dt.total_microseconds() / 1e6 if kind == pl.Duration else column
        return column.cast(pl.String).str.head(limits.MAX_LABEL_LENGTH + 1)

    def as_pandas(part: Any, places: range) -> Any:
        with decoding("Parquet"):
            columns = part.collect(engine="streaming")
            found = pd.DataFrame({c.name: c.to_numpy() for c in columns}, copy=False)
            for index in stored:
                if isinstance(index, dict):  # A range is saved as its start and its step.
                    counted = index["start"] + index["step"] * np.array(places)
                    found.index = pd.Index(counted, name=index["name"])
            if names := [index for index in stored if isinstance(index, str)]:
                unnamed = [None if name.startswith("__index_level_") else name for name in names]
                found = found.set_index(names).rename_axis(unnamed)
            return found

    with decoding("Parquet"):
        schema, rows = frame.collect_schema(), frame.select(pl.len()).collect().item()
        frame = frame.select([plain(pl.nth(k), *item) for k, item in enumerate(schema.items())])

    def cut(start: int, stop: int) -> Any:
        return as_pandas(frame.slice(start, stop - start), range(start, stop))

    spread = range(0, rows, 1 + rows // JUDGED_ROWS)
    has_text = pl.String in schema.dtypes()
    judged = (
        as_pandas(frame.gather_every(spread.step), spread) if has_text else cut(0, min(rows, 1))
    )
    return _table(rows, cut, judged, bool(stored), missing)


def parquet_table(upload: Upload, files: ExitStack, missing: Collection[str]) -> Table:
    """The table in a Parquet file, read a few rows at a time."""
    import polars as pl

    file = upload.rewound()
    with suppress(io.UnsupportedOperation):  # Polars maps a plain file, and copies any other.
        file = files.enter_context(open(file.fileno(), "rb", 0, closefd=False))  # noqa: SIM115
        file.seek(0)
    with decoding("Parquet"):
        about = parse_json(pl.read_parquet_metadata(file).get("pandas", "{}").encode())
        stored = [index for index in about.get("index_columns", []) if not _is_default(index)]
        file.seek(0)
        frame = pl.scan_parquet(file)
        size = frame.select(pl.len()).collect().item() * len(frame.collect_schema())
    if size > upload.allowance():
        raise too_large(upload.allowance())
    return polars_table(frame, missing, stored)


def _is_default(index: Any) -> bool:
    return isinstance(index, dict) and [index[k] for k in ("name", "start", "step")] == [None, 0, 1]
