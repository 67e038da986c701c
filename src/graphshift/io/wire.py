"""Problems and results as versioned npz files, for the stores and the client."""

import io
import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphshift.errors import InvalidInputError
from graphshift.io.messages import clip, decoding
from graphshift.moments import Moments
from graphshift.problem import Measurement, Problem
from graphshift.result import Result

VERSION = 1
RECORD = "graphshift"  # The array that holds, as UTF-8 JSON, all that is not a matrix.
COUNTS = ("samples", "input_samples")
MATRICES = tuple(f.name for f in fields(Measurement) if f.name not in (*COUNTS, "blocks"))
_BLOCKS = tuple(f.name for f in fields(Moments))


def dump_problem(problem: Problem) -> bytes:
    """The same problem always gives the same bytes."""
    arrays = {} if problem.filter is None else {"filter": problem.filter}

    def put(prefix: str, measurement: Measurement) -> dict[str, int | None]:
        values = {name: getattr(measurement, name) for name in MATRICES}
        values |= vars(measurement.blocks) if measurement.blocks else {}
        arrays.update({f"{prefix}.{name}": v for name, v in values.items() if v is not None})
        return {name: getattr(measurement, name) for name in COUNTS}

    record = {
        "nodes": problem.nodes,
        "repairs": problem.repairs,
        "processes": [put(str(k), process) for k, process in enumerate(problem.processes)],
        "series": problem.series and put("series", problem.series),
    }
    return _dump("problem", record, arrays)


def load_problem(data: bytes) -> Problem:
    """A problem that `dump_problem` wrote. One from outside goes through `read_problem`."""
    with decoding("problem"), np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return problem_from(arrays)


def problem_from(arrays: Mapping[str, NDArray[Any]]) -> Problem:
    record = _record("problem", arrays)

    def get(prefix: str, counts: dict[str, int | None]) -> Measurement:
        values: dict[str, Any] = {name: arrays.get(f"{prefix}.{name}") for name in MATRICES}
        if f"{prefix}.counts" in arrays:
            values["blocks"] = Moments(*(arrays[f"{prefix}.{name}"] for name in _BLOCKS))
        values.update({name: counts[name] for name in COUNTS})
        return Measurement(**values)

    return Problem(
        nodes=tuple(record["nodes"]),
        processes=tuple(get(str(k), counts) for k, counts in enumerate(record["processes"])),
        filter=arrays.get("filter"),
        series=get("series", record["series"]) if record["series"] is not None else None,
        repairs=tuple(record["repairs"]),
    )


def dump_result(result: Result) -> bytes:
    """`numpy.load` finds `nodes`, `filter`, `shift` and `verdict` in it."""
    record = result.to_dict()
    arrays = {name: record.pop(name) for name in ("filter", "shift")}
    labels = {"nodes": np.array(result.nodes), "verdict": np.array(result.verdict)}
    return _dump("result", record, arrays | labels)


def load_result(data: bytes) -> Result:
    with decoding("result"), np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        matrices = {name: arrays[name] for name in ("filter", "shift")}
        return Result.from_dict(_record("result", arrays) | matrices)


def _dump(kind: str, record: dict[str, Any], arrays: dict[str, Any]) -> bytes:
    header = {"kind": kind, "version": VERSION}
    text = json.dumps(header | record, default=lambda numpy_value: numpy_value.tolist())
    file = io.BytesIO()
    members: dict[str, Any] = {RECORD: np.frombuffer(text.encode(), dtype=np.uint8), **arrays}
    np.savez(file, **members)
    return file.getvalue()


def _record(kind: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(arrays[RECORD].tobytes())
    if record["kind"] != kind:
        raise InvalidInputError(f"this file holds a {clip(record['kind'])}, not a {kind}.")
    if record["version"] != VERSION:
        raise InvalidInputError(
            f"this file has format version {clip(record['version'])}, and this release reads "
            f"version {VERSION}. Upgrade graphshift."
        )
    return record
