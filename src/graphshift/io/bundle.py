"""A whole problem in one file, whose tables are named for their fields."""

import io
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphshift import limits
from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.archive import RECORD
from graphshift.io.arrays import as_numbers, checked_header, npy_header, read_npy
from graphshift.io.containers import CONTAINERS, Container
from graphshift.io.lists import read_labels
from graphshift.io.messages import about, decoding, listing, quote
from graphshift.io.names import SINGLE_FIELDS, field_of, has_table_suffix, pair_files
from graphshift.io.saved import read_saved
from graphshift.io.source import Upload, is_file, open_file

_TABLES = ("observations", "inputs", "series")
_COUNTS = ("samples", "input_samples")


def read_bundle(source: Any, files: ExitStack) -> Dataset | tuple[dict[str, Any], list[str]]:
    """A saved problem; or the arguments of `read_problem`, and notes on how they were found."""
    upload = open_file(source, files) if is_file(source) else None
    if upload and upload.format() == "h5ad":
        return {"table": upload}, []
    if not upload or upload.format() not in CONTAINERS:
        raise InvalidInputError("a bundle is an npz, MAT, xlsx or zip file, and this is not.")
    container = Container(upload, files)
    if RECORD in container.members:
        return read_saved(container)
    named = pair_files(name for name in container.members if _may_be_data(container, name))
    used = {
        *named.single.values(),
        *named.series,
        *(n for p in named.processes for n in p.values()),
    }
    unused = [name for name in container.members if name not in used]
    sources: dict[str, Any] = {name: container.open(name) for name in sorted(used)}
    notes = _unstack(sources, by_matlab=container.format in ("mat", "hdf5"))
    pairing = pair_files(sources)
    if not (pairing.processes or pairing.series or pairing.single.keys() - {"nodes", "options"}):
        raise InvalidInputError(
            f"it holds {listing(container.members) or 'nothing'}, but no observations, "
            "output_covariance, filter or series. Name its tables for their fields."
        )
    if "options" in pairing.single:
        unused.append(pairing.single.pop("options"))
    if pairing.processes and "filter" in pairing.single:  # A simulation keeps its true H at hand.
        unused.append(pairing.single.pop("filter"))
    notes += [f"did not use {listing(unused)}"] * bool(unused)
    processes, single = pairing.resolved(sources)
    return single | {"processes": processes}, [f"bundle: {note}." for note in notes]


def _may_be_data(container: Container, name: str) -> bool:
    """Unless it is named for a field, a rate, a date or a file of another kind is no table."""
    stored = container.members[name].filename
    if field_of(name) or not stored.endswith(".npy"):
        return bool(field_of(name) or has_table_suffix(stored))
    with about(quote(name)), decoding("zip"), container.archive.open(stored) as member:
        return sum(size > 1 for size in npy_header(member)[0]) > 1


def _unstack(sources: dict[str, Any], by_matlab: bool) -> list[str]:
    """Replace each array that holds a field of all the processes by one array for each."""
    fields, shapes, nodes = {}, {}, None
    for name, source in sources.items():
        field = field_of(name) or "observations"
        if field not in SINGLE_FIELDS and source.format() == "npy":
            with about(quote(name)):
                fields[name], shapes[name] = field, checked_header(source)[0]
        elif field == "nodes":
            with about(quote(name)), ExitStack() as files:
                nodes = len(read_labels(source, files))
    notes = []
    count = None

    def split(name: str, array: NDArray[Any], axis: int) -> int:
        if array.shape[axis] > limits.MAX_PROCESSES:
            raise TooLargeError(
                f"{quote(name)} stacks more processes than the limit of {limits.MAX_PROCESSES}."
            )
        del sources[name]
        for k, layer in enumerate(np.moveaxis(array, axis, 0), 1):
            np.save(file := io.BytesIO(), layer)
            sources[f"{name}_{k}"] = Upload(f"{name}, layer {k}", file)
        return int(array.shape[axis])

    # Covariances come first: their shape tells the number of processes.
    for name in sorted(shapes, key=lambda name: fields[name] in _TABLES):
        if len(shapes[name]) == 3:
            array = _numbers(sources[name])
            if fields[name] in _TABLES:
                axis = _samples_axis(array.shape, count, nodes, by_matlab)
            else:
                axis, nodes = _covariance_axis(array), array.shape[1]
            count = split(name, array, axis)
            size = " x ".join(map(str, array.shape))
            notes.append(f"read {quote(name)}, {size}, as {count} processes on axis {axis + 1}")

    count = len(pair_files(sources).processes)
    for name, shape in shapes.items():
        alone = list(fields.values()).count(fields[name]) == 1
        if name not in sources or not alone or fields[name] in _TABLES or count not in shape:
            continue
        array = _numbers(sources[name])
        if fields[name] in _COUNTS and array.size == count > 1:
            split(name, array.ravel(), 0)
        elif array.ndim == 2 and min(shape) > 1 and not np.array_equal(array, array.T):
            square = shape[0] == shape[1]
            split(name, array, int(by_matlab) if square else shape.index(count))
    return notes


def _numbers(upload: Upload) -> NDArray[Any]:
    with about(quote(upload.name)):
        return as_numbers(read_npy(upload))


def _covariance_axis(stack: NDArray[Any]) -> int:
    """N x N x M or M x N x N; when M is N, the one whose layers are symmetric."""
    first, middle, last = stack.shape
    if not first == middle == last:
        return 2 if first == middle else 0
    with np.errstate(all="ignore"):
        skews = [abs(1.0 * stack - stack.swapaxes(1, axis)).sum() for axis in (0, 2)]
    return 2 if skews[0] < skews[1] else 0


def _samples_axis(
    shape: tuple[int, ...], processes: int | None, nodes: int | None, by_matlab: bool
) -> int:
    """The axis that fits the other tables; else MATLAB's last or NumPy's first, if plausible."""
    usual, other = (2, 0) if by_matlab else (0, 2)
    layers = {0: shape[1:], 2: shape[:2]}
    fits = {k: (shape[k] == processes, nodes == own[1], nodes in own) for k, own in layers.items()}
    if fits[usual] != fits[other]:
        return max(fits, key=lambda axis: fits[axis])
    # A layer has many samples for each node. In MATLAB only a nearly square one raises doubt.
    oblong, tall = max(layers[usual]) / min(layers[usual]), layers[other][0] / layers[other][1]
    return other if tall > oblong and (oblong < 2 or not by_matlab) else usual
