"""A result as a versioned npz file, and read back from that or from JSON."""

import io
import os
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np
import orjson

from graphshift.io.archive import dump_archive, record_of
from graphshift.io.messages import about, decoding
from graphshift.io.source import file_name, open_file
from graphshift.record import MATRICES, Record

R = TypeVar("R", bound=Record)


def dump_result(result: Record) -> bytes:
    """`numpy.load` finds `nodes`, `verdict` and each matrix in it."""
    arrays = {"nodes": np.array(result.nodes), "verdict": np.array(result.verdict)}
    record = result.to_dict()
    for prefix, part in _parts(record):
        arrays |= {prefix + name: part.pop(name) for name in MATRICES if part[name] is not None}
    return dump_archive("result", record, arrays)


def load_result(data: bytes, kind: type[R]) -> R:
    """The result that `dump_result` wrote, in this release or an earlier one."""
    with decoding("result"), np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        record = record_of("result", arrays)
        for prefix, part in _parts(record):
            part |= {name: arrays[prefix + name] for name in MATRICES if prefix + name in arrays}
        return kind.from_dict(record)


def read_result(path: str | os.PathLike[str], kind: type[R]) -> R:
    with about(file_name(path)), ExitStack() as files:
        upload = open_file(path, files)
        if upload.format() == "zip":
            return load_result(upload.rewound().read(), kind)
        with decoding("npz or JSON result"):
            return kind.from_dict(orjson.loads(upload.rewound().read()))


def _parts(record: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The record and those of its groups, each with the prefix of its arrays."""
    groups = record.get("groups", {}).values()
    return [("", record), *((f"group{k}.", group) for k, group in enumerate(groups))]
