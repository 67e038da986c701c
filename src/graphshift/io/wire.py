"""Datasets as versioned npz files, for the stores and the client."""

import io
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphshift.data.dataset import Condition, Dataset, Rows
from graphshift.data.moments import Moments
from graphshift.io.archive import dump_archive, record_of
from graphshift.io.messages import decoding
from graphshift.options import Options

PACK_CELLS = 2**20  # Small arrays share a member: thousands of members would be slow to open.
_RECORDS = {"conditions": Condition, "rows": Rows, "blocks": Moments, "within": Moments}
_ROW_OPTIONS = ("covariates", "by", "control", "transform", "max_lag", "tiers")

Arrays = Mapping[str, NDArray[Any]]


def sends_rows(problem: Dataset, options: Options) -> bool:
    """The default of `send_rows`: false for every request that release 0.1.0 could answer."""
    plain = Options()
    if any(getattr(options, name) != getattr(plain, name) for name in _ROW_OPTIONS):
        return True
    outputs_alone = problem.processes and all(
        process.input_covariance is process.input_mean is None for process in problem.processes
    )
    return problem.expects_rows or bool(outputs_alone and options.input_model == "auto")


def dump_problem(problem: Dataset, rows: bool = True) -> bytes:
    """The same problem always gives the same bytes. Without `rows`, they hold only moments."""
    if not rows and any(condition.rows for condition in problem.conditions):
        conditions = tuple(replace(condition, rows=None) for condition in problem.conditions)
        problem = replace(problem, conditions=conditions, rows_withheld=True)
    packs: dict[str, list[NDArray[Any]]] = {}
    filling: dict[str, tuple[str, int]] = {}

    def encoded(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            pack, start = filling.get(value.dtype.kind, ("", PACK_CELLS))
            if start + value.size >= PACK_CELLS:
                pack, start = f"pack{len(packs)}", 0
            packs.setdefault(pack, []).append(value.ravel())
            filling[value.dtype.kind] = pack, start + value.size
            return {"pack": pack, "start": start, "shape": value.shape}
        if is_dataclass(value):
            held = ((field.name, getattr(value, field.name)) for field in fields(value))
            return {name: encoded(own) for name, own in held if own is not None}
        return list(map(encoded, value)) if isinstance(value, tuple) else value

    record = encoded(replace(problem, name=None))
    arrays = {name: np.concatenate(own) if own[1:] else own[0] for name, own in packs.items()}
    return dump_archive("problem", record, arrays)


def load_problem(data: bytes) -> Dataset:
    """A problem that `dump_problem` wrote. One from outside goes through `read_problem`."""
    with decoding("problem"), np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return problem_from(dict(arrays))


def problem_from(arrays: Arrays) -> Dataset:
    record = record_of("problem", arrays)
    if record["version"] == 1:
        return _from_first_version(record, arrays)
    read = dict.fromkeys(arrays, 0)

    def decoded(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(decoded(name, item) for item in value)
        if not isinstance(value, dict):
            return value
        if name in _RECORDS:
            return _RECORDS[name](**{key: decoded(key, own) for key, own in value.items()})
        pack, start = value["pack"], value["start"]
        if start != read[pack] or min(value["shape"]) < 0:  # Else a small file could be vast.
            raise ValueError("its arrays overlap")
        read[pack] += math.prod(value["shape"])
        return arrays[pack][start : read[pack]].reshape(value["shape"])

    names = {field.name for field in fields(Dataset)}
    return Dataset(**{name: decoded(name, own) for name, own in record.items() if name in names})


def _from_first_version(record: dict[str, Any], arrays: Arrays) -> Dataset:
    """It held moments alone, each array in a member of its own."""

    def condition(prefix: str, counts: dict[str, Any]) -> Condition:
        names = ("input_covariance", "input_mean", "output_mean", "cross_covariance", "memory")
        values: dict[str, Any] = {name: arrays.get(f"{prefix}.{name}") for name in names}
        values |= {name: counts[name] for name in ("samples", "input_samples")}
        covariance = arrays[f"{prefix}.output_covariance"]
        if f"{prefix}.counts" in arrays:
            blocks = Moments(*(arrays[f"{prefix}.{field.name}"] for field in fields(Moments)))
            values |= {"blocks": blocks, "mean": blocks.mean()[: len(covariance)]}
        return Condition(
            label="the series" if prefix == "series" else f"process {int(prefix) + 1}",
            is_series=prefix == "series",
            covariance=covariance,
            variance=covariance.diagonal().copy(),
            **values,
        )

    conditions = [condition(str(k), counts) for k, counts in enumerate(record["processes"])]
    if record["series"] is not None:
        conditions.append(condition("series", record["series"]))
    if "filter" in arrays:
        conditions.append(Condition(label="filter", filter=arrays["filter"]))
    return Dataset(
        nodes=tuple(record["nodes"]), conditions=tuple(conditions), repairs=tuple(record["repairs"])
    )
