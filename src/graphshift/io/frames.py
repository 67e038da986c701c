"""Tables whose columns have names and types: pandas and Polars frames."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.arrays import NUMERIC_KINDS, sliced
from graphshift.io.header import UNNAMED, holds_text
from graphshift.io.labels import as_label
from graphshift.io.messages import decoding, quote
from graphshift.io.table import JUDGED_ROWS, Chunk, Table, Texts
from graphshift.limits import MAX_LABEL_LENGTH

FRAME_CELLS = 2**21  # Cutting a frame, or decoding Parquet, costs much for each column and call.

Cut = Callable[[range], Any]
"""Gives these rows as a pandas frame."""


def frame_table(frame: Any, missing: Collection[str]) -> Table:
    """The table in a pandas frame or series."""
    import pandas as pd

    frame = pd.DataFrame(frame).infer_objects()
    rows, index = len(frame), frame.index
    indexed = index.name is not None or not index.equals(pd.RangeIndex(rows))
    table = _table(lambda at: frame.iloc[at.start : at.stop : at.step], rows, indexed, missing)
    is_counted = isinstance(frame.columns, pd.RangeIndex) and frame.columns[0] == 0
    return replace(table, columns=None) if is_counted else table


def polars_table(frame: Any, missing: Collection[str], stored: Sequence[Any] = ()) -> Table:
    """The table in a lazy Polars frame. `stored` describes an index that pandas saved in it."""
    import pandas as pd
    import polars as pl

    def plain(column: Any, kind: Any) -> Any:
        if kind.is_numeric() or kind in (pl.Boolean, pl.Null):
            return column if kind.is_integer() else column.cast(pl.Float64)
        column = column.dt.total_microseconds() / 1e6 if kind == pl.Duration else column
        return column.cast(pl.String).str.head(MAX_LABEL_LENGTH + 1)

    with decoding("Parquet"):
        kinds = enumerate(frame.collect_schema().dtypes())
        flat = [plain(pl.nth(k), t) for k, t in kinds if not t.is_nested() and t != pl.Binary]
        rows, frame = frame.select(pl.len()).collect().item(), frame.select(flat)
    levels = [index for index in stored if isinstance(index, str)]

    def cut(places: range) -> Any:
        with decoding("Parquet"):
            part = frame.slice(places.start, places.stop - places.start).gather_every(places.step)
            found = pd.DataFrame({c.name: c.to_numpy() for c in part.collect(engine="streaming")})
            for own in (index for index in stored if index not in levels):  # A range.
                counted = own["start"] + own["step"] * np.array(places)
                found.index = pd.Index(counted, name=own["name"])
            names = [None if name.startswith("__index_level_") else name for name in levels]
            return found.set_index(levels).rename_axis(names) if levels else found

    return _table(cut, rows, bool(stored), missing)


def _table(cut: Cut, rows: int, indexed: bool, missing: Collection[str]) -> Table:
    judged = cut(range(min(rows, 1)))
    header, types = list(map(as_label, judged.columns)), list(judged.dtypes)
    if spelled := {k for k, kind in enumerate(types) if kind.kind not in NUMERIC_KINDS}:
        judged = cut(range(0, rows, 1 + rows // JUDGED_ROWS))

    def is_text(k: int) -> bool:
        if types[k].kind == "c":
            raise InvalidInputError(f"column {quote(header[k])} holds complex numbers.")
        if k not in spelled:
            return k == 0 < len(header) - 1 and header[0] in UNNAMED
        column = [*as_texts(judged.iloc[:, k], missing)]
        is_empty = {*column} <= cells.GAPS and types[k] != np.dtype(object)
        is_typed = types[k].kind in "mM" or types[k].name == "category"
        return is_typed or is_empty or holds_text(column, header, k == 0)

    texts = [*filter(is_text, range(len(header)))]
    numbers = sorted({*range(len(header))} - {*texts})
    levels = ["" if name is None else as_label(name) for name in judged.index.names] * indexed

    def read(start: int, stop: int) -> Chunk:
        part = cut(range(start, stop))
        side = [part.index.get_level_values(k).to_series() for k in range(len(levels))]
        side += [part.iloc[:, k] for k in texts]
        part = part.iloc[:, numbers] if texts else part.copy(deep=False)
        for j in (j for j, k in enumerate(numbers) if k in spelled):
            part.isetitem(j, _parsed(part.iloc[:, j], start, missing))
        return part.to_numpy(float, na_value=np.nan), [as_texts(own, missing) for own in side]

    names, labels = [*levels, *(header[k] for k in texts)], tuple(header[k] for k in numbers)
    return sliced(read, (rows, len(header)), FRAME_CELLS, texts=names, columns=labels)


def as_texts(column: Any, missing: Collection[str]) -> Texts:
    """A pandas series as text: dates in ISO form, and durations in seconds."""
    column = column.dt.total_seconds() if column.dtype.kind == "m" else column
    texts = column.astype(str).str.strip()
    return np.where(column.isna().to_numpy() | texts.isin(missing), "", texts.to_numpy(object))


def _parsed(column: Any, above: int, missing: Collection[str]) -> list[float | None]:
    """A column of numbers that the frame holds as text."""
    values = [*map(cells.number, texts := as_texts(column, missing))]
    if None in values:
        row = values.index(None)
        raise InvalidInputError(
            f"row {above + row + 1}, column {quote(column.name)}: {quote(texts[row])} is not a "
            "number. Correct it, or list it in missing_values."
        )
    return values
