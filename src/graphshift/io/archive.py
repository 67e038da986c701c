"""The versioned npz file in which datasets and results are stored."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphshift.errors import InvalidInputError
from graphshift.io.messages import clip

VERSION = 2
RECORD = "graphshift"  # The array that holds, as UTF-8 JSON, all that is not a matrix.


def dump_archive(kind: str, record: dict[str, Any], arrays: dict[str, Any]) -> bytes:
    header = {"kind": kind, "version": VERSION}
    text = json.dumps(header | record, default=lambda numpy_value: numpy_value.tolist())
    file = io.BytesIO()
    members: dict[str, Any] = {RECORD: np.frombuffer(text.encode(), dtype=np.uint8), **arrays}
    np.savez(file, **members)
    return file.getvalue()


def record_of(kind: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(arrays[RECORD].tobytes())
    if record["kind"] != kind:
        raise InvalidInputError(f"this file holds a {clip(record['kind'])}, not a {kind}.")
    if record["version"] not in range(1, VERSION + 1):
        raise InvalidInputError(
            f"this file has format version {clip(record['version'])}, and this release reads "
            f"versions up to {VERSION}. Upgrade graphshift."
        )
    return record
