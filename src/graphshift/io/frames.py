"""Tables whose columns have names and types: pandas frames and Parquet files."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from graphshift import limits
from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.arrays import NUMERIC_KINDS, sliced_table
from graphshift.io.messages import decoding, quote
from graphshift.io.source import Upload, too_large
from graphshift.io.table import (
    CHUNK_CELLS,
    JUDGED_ROWS,
    Labels,
    Table,
    as_label,
    check_held,
    head_rows,
)

MAX_REMARKS = 4  # Columns of text that are searched for dates: each costs a pass over the file.


def frame_table(frame: Any) -> Table:
    """The table in a pandas frame or series."""
    import pandas as pd

    frame = pd.DataFrame(frame).infer_objects()
    if frame.shape[1] > 1 and (frame.columns[0] in cells.UNNAMED or _holds_names(frame)):
        frame = frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0]))
    elif frame.shape[1] > 1 and _ends_in_names(frame):
        frame = frame.iloc[:, :-1].set_axis(pd.Index(frame.iloc[:, -1]))
    is_remark = np.zeros(frame.shape[1], dtype=bool)
    for k, dtype in enumerate(frame.dtypes):
        if dtype.kind not in NUMERIC_KINDS + "c":
            is_remark[k] = cells.are_remarks(map(as_label, frame.iloc[:JUDGED_ROWS, k]))
    notes = cells.remarks_note(list(frame.columns[is_remark]))
    remarks = tuple(
        tuple(map(as_label, frame.iloc[:JUDGED_ROWS, k])) for k in np.flatnonzero(is_remark)
    )
    frame = frame.iloc[:, ~is_remark] if notes else frame
    for label, dtype in frame.dtypes.items():
        if dtype.kind in "cmM":
            raise InvalidInputError(f"column {quote(label)} holds {dtype}, not real numbers.")
    texts = [k for k, dtype in enumerate(frame.dtypes) if dtype.kind not in NUMERIC_KINDS]

    def read(start: int, stop: int) -> Array:
        part = frame.iloc[start:stop].copy(deep=False)
        for k in texts:
            part.isetitem(k, _parsed(part.iloc[:, k], start))
        return np.asarray(part.to_numpy(dtype=float, na_value=np.nan))

    def labels(index: Any) -> Labels | None:
        counted = isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
        return None if counted else tuple(map(as_label, index))

    table = replace(
        sliced_table(frame.shape[0], frame.shape[1], read), notes=notes, remarks=remarks
    )
    rows = labels(frame.index[: len(table.head)])
    return _labelled(table, labels(frame.columns), rows)


def _holds_names(frame: Any) -> bool:
    """Whether the first column is text, or repeats the header as the labels of a matrix do."""
    start = [as_label(value) for value in frame.iloc[:JUDGED_ROWS, 0]]
    is_text = frame.dtypes.iloc[0].kind not in NUMERIC_KINDS
    return (is_text and cells.are_names(start)) or cells.mirrors([*map(as_label, frame)], start)


def _ends_in_names(frame: Any) -> bool:
    last = [as_label(value) for value in frame.iloc[:JUDGED_ROWS, -1]]
    return cells.names_rows([*map(as_label, frame)], last)


def _parsed(column: Any, start: int) -> list[float]:
    """A column of numbers that pandas left as text."""
    values = []
    for row, text in enumerate(map(as_label, column), start + 1):
        if (value := cells.number(text)) is None:
            raise InvalidInputError(
                f"row {row}, column {quote(column.name)}: {quote(text)} is not a number."
            )
        values.append(value)
    return values


def _labelled(table: Table, columns: Labels | None, rows: Labels | None) -> Table:
    """Without row names, a labelled first column may yet turn out to count the rows."""
    first = tuple(map(as_label, table.head[:, 0].tolist())) if columns and not rows else None
    return replace(table, columns=columns, rows=rows, first_column=first)


def parquet_table(upload: Upload) -> Table:
    """The table in a Parquet file, read a few rows at a time."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def is_numeric(kind: Any) -> bool:
        tests = (
            pa.types.is_floating,
            pa.types.is_integer,
            pa.types.is_decimal,
            pa.types.is_boolean,
        )
        return any(test(kind) for test in tests)

    with decoding("Parquet"):
        file = pq.ParquetFile(upload.rewound(), pre_buffer=False, buffer_size=2**16)
        about, schema = file.metadata, file.schema_arrow
        stored = (schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in stored if isinstance(name, str)]
        if not index and (not is_numeric(schema[0].type) or schema[0].name in cells.UNNAMED):
            index = [schema[0].name]
        elif not index and len(schema) == 2 and not is_numeric(schema[1].type):
            index = [schema[1].name]
        columns = [column for column in schema if column.name not in index]
        names = [column.name for column in columns if is_numeric(column.type)]
        notes = cells.remarks_note([c.name for c in columns if not is_numeric(c.type)])
        groups = [about.row_group(k) for k in range(about.num_row_groups)]
    rows = sum(group.num_rows for group in groups)
    if max(rows * len(schema), sum(g.total_byte_size for g in groups)) > upload.allowance():
        raise too_large(upload.allowance())
    if rows < 1 or not names:
        raise InvalidInputError("the table holds no numbers.")
    first = min(rows, head_rows(len(names)))
    check_held(first * len(names))

    def chunks(skipped: int) -> Iterator[Array]:
        with decoding("Parquet"):
            for batch in file.iter_batches(max(first, CHUNK_CELLS // len(names)), columns=names):
                if skipped < len(batch):
                    floats = (c.cast(pa.float64(), safe=False) for c in batch[skipped:].columns)
                    yield np.array([c.to_numpy(zero_copy_only=False) for c in floats]).T
                skipped = max(0, skipped - len(batch))

    def texts_of(name: str, count: int) -> Labels:
        # As a dictionary, a long text that is repeated stays one text.
        names_file = pq.ParquetFile(upload.file, metadata=about, read_dictionary=[name])
        column = next(names_file.iter_batches(count, columns=[name])).column(0)
        if pa.types.is_dictionary(column.type):
            texts = [
                as_label(text[: limits.MAX_LABEL_LENGTH + 1])
                for text in column.dictionary.to_pylist()
            ]
            return tuple("" if k is None else texts[k] for k in column.indices.to_pylist())
        return tuple(map(as_label, column.cast(pa.string()).to_pylist()))

    with decoding("Parquet"):
        head = next(chunks(0))
        table = Table(head, (lambda: chunks(len(head))) if len(head) < rows else None, notes=notes)
        strings = (pa.string(), pa.large_string())
        dates = [c.name for c in columns if pa.types.is_temporal(c.type) or c.type in strings]
        table = replace(
            table, remarks=tuple(texts_of(name, JUDGED_ROWS) for name in dates[:MAX_REMARKS])
        )
        named = texts_of(index[0], len(head)) if index else None
        return _labelled(table, tuple(map(as_label, names)), named)
