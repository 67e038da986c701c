"""A Parquet file, once its footer shows that it unpacks within the limit."""

import io
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any

from graphshift.io.documents import parse_json
from graphshift.io.frames import polars_table
from graphshift.io.messages import decoding
from graphshift.io.source import Upload, too_large
from graphshift.io.table import Table

_ROWS, _GROUPS, _BYTES = 3, 4, 2  # In parquet.thrift: of FileMetaData, and of each RowGroup.
_PLAIN_INDEX = {"kind": "range", "name": None, "start": 0, "step": 1}


def parquet_table(upload: Upload, files: ExitStack, missing: Collection[str]) -> Table:
    import polars as pl

    file = upload.rewound()
    with suppress(io.UnsupportedOperation):  # Polars maps a plain file, and copies any other.
        file = files.enter_context(open(file.fileno(), "rb", 0, closefd=False))  # noqa: SIM115
    with decoding("Parquet"):
        file.seek(-8, io.SEEK_END)
        file.seek(-8 - (length := int.from_bytes(file.read(4), "little")), io.SEEK_END)
        footer = _thrift(iter(file.read(length)))  # Polars does not tell the sizes in it.
        file.seek(0)
        about = parse_json(pl.read_parquet_metadata(file).get("pandas", "{}").encode())
        indices = about.get("index_columns", [])
        stored = [i for i in indices if isinstance(i, str) or i | _PLAIN_INDEX != i]
        file.seek(0)
        cells = footer[_ROWS] * len((frame := pl.scan_parquet(file)).collect_schema())
        if max(cells, sum(group[_BYTES] for group in footer[_GROUPS])) > upload.allowance():
            raise too_large(upload.allowance())
    return polars_table(frame, missing, stored)


def _thrift(data: Iterator[int], kind: int = 12) -> Any:
    """A value in Thrift's compact protocol: a struct by the numbers of its fields."""

    def varint(shift: int = 0) -> int:
        return (byte := next(data)) % 128 << shift | (varint(shift + 7) if byte > 127 else 0)

    if kind in (4, 5, 6):  # Integers. Those that matter here are not negative.
        return varint() // 2
    if kind == 3:
        return next(data)
    if kind in (9, 10):  # Lists, in which a boolean takes a byte.
        size, item = divmod(next(data), 16)
        return [_thrift(data, max(item, 3)) for _ in range(varint() if size == 15 else size)]
    if kind != 12:  # Booleans, a double or a text.
        return bytes(islice(data, varint() if kind == 8 else {1: 0, 2: 0, 7: 8}[kind]))
    fields, number = {}, 0
    while byte := next(data):
        number = number + byte // 16 if byte > 15 else varint() // 2
        fields[number] = _thrift(data, byte % 16)
    return fields
