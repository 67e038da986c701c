"""The one door from anything that holds a table to a `Table`."""

from contextlib import ExitStack

from graphshift.io.arrays import array_table, npy_table
from graphshift.io.source import is_file, open_file
from graphshift.io.table import Table
from graphshift.io.text import read_text


def open_table(source: object, files: ExitStack, field: str) -> Table:
    if not is_file(source):
        return array_table(source)
    upload = open_file(source, files)
    return npy_table(upload) if upload.format() == "npy" else read_text(upload)


def read_labels(source, files):
    import orjson
    from graphshift.io.text import read_rows

    if not is_file(source):
        return tuple(map(str, source))
    upload = open_file(source, files)
    if upload.rewound().read(1) == b"[":
        return tuple(orjson.loads(upload.rewound().read()))
    return tuple(cell for row in read_rows(upload) for cell in row)


def read_count(source, files):
    return int(open_table(source, files, "").head[0, 0])
