"""Problems and results as versioned npz files, for the stores and the client."""

import io
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphshift.data.dataset import Condition, Dataset
from graphshift.data.moments import Moments
from graphshift.io.archive import dump_archive, record_of
from graphshift.io.messages import decoding

COUNTS = ("samples", "input_samples")
MATRICES = (
    "output_covariance",
    "input_covariance",
    "input_mean",
    "output_mean",
    "cross_covariance",
    "memory",
)
_BLOCKS = tuple(f.name for f in fields(Moments))


def dump_problem(problem: Dataset) -> bytes:
    """The same problem always gives the same bytes."""
    arrays = {} if problem.filter is None else {"filter": problem.filter}

    def put(prefix: str, measurement: Condition) -> dict[str, int | None]:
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
    return dump_archive("problem", record, arrays)


def load_problem(data: bytes) -> Dataset:
    """A problem that `dump_problem` wrote. One from outside goes through `read_problem`."""
    with decoding("problem"), np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return problem_from(arrays)


def problem_from(arrays: Mapping[str, NDArray[Any]]) -> Dataset:
    record = record_of("problem", arrays)

    def get(prefix: str, counts: dict[str, int | None]) -> Condition:
        values: dict[str, Any] = {name: arrays.get(f"{prefix}.{name}") for name in MATRICES}
        if f"{prefix}.counts" in arrays:
            values["blocks"] = Moments(*(arrays[f"{prefix}.{name}"] for name in _BLOCKS))
        values.update({name: counts[name] for name in COUNTS})
        return Condition(
            covariance=values.pop("output_covariance"), is_series=prefix == "series", **values
        )

    conditions = [get(str(k), counts) for k, counts in enumerate(record["processes"])]
    if record["series"] is not None:
        conditions.append(get("series", record["series"]))
    if "filter" in arrays:
        conditions.append(Condition(filter=arrays["filter"]))
    return Dataset(
        nodes=tuple(record["nodes"]), conditions=tuple(conditions), repairs=tuple(record["repairs"])
    )
