"""A process or a table as it was opened, with all that the request says beside its samples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graphshift.data.dataset import Condition
from graphshift.errors import InvalidInputError
from graphshift.io.formats import read_count
from graphshift.io.messages import about, clip, listing, quote
from graphshift.io.nodes import Piece
from graphshift.io.source import file_name
from graphshift.io.table import Labels, as_label
from graphshift.io.tables.opening import COVARIANCES, MEANS, Matrix, Opener
from graphshift.io.tables.samples import Samples
from graphshift.io.tables.targets import Targets, is_control
from graphshift.limits import MAX_LABEL_LENGTH
from graphshift.process import Process


@dataclass(kw_only=True, eq=False)
class Entry:
    name: str
    """In front of a message."""
    label: str
    samples: Samples | None = None
    matrices: dict[str, Matrix] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    targets: str | list[str] | None = None
    tables: int = 0
    """How many were given as `table`, if it is one of them."""

    @property
    def outputs(self) -> Piece:
        return self.samples.piece if self.samples else self.matrices["output_covariance"][1]

    @property
    def has_targets(self) -> bool:
        return bool(self.targets or (self.samples and self.samples.roles("target")))

    def contexts(self) -> list[object]:
        """For each of its conditions, what it shares with those that have the same baseline."""
        if self.samples is None:
            return [None]
        keys, roles = self.samples.conditions.labels(), self.samples.roles
        shared = roles("condition", "group") if roles("target") else []
        return [(self, *map(key.get, shared)) if self.tables else None for key in keys]

    def completed(self, measured: Condition, opener: Opener, nodes: Labels) -> Condition:
        """One of the conditions in its samples, with what was given beside them."""
        known: dict[str, Any] = {n: opener.aligned(*own) for n, own in self.matrices.items()}
        known |= self.counts
        label, targets = self.label, measured.targets
        if self.targets is not None and targets is None:
            with about(f"{self.name}, targets"):
                targets = _targets(self.targets, opener.targets)
            label = label or "+".join(nodes[k] for k in targets) or "control"
        labels = [(label or self.name) * (self.tables != 1 or not measured.label), measured.label]
        known["label"] = clip(": ".join(filter(None, labels)), MAX_LABEL_LENGTH)
        known["targets"] = targets
        if "input_samples" in known and "input_covariance" not in known:
            self.outputs.notes.append("did not use input_samples: it needs an input_covariance")
        if self.samples is None:
            covariance = known.pop("output_covariance")
            variance, mean = covariance.diagonal().copy(), known.get("output_mean")
            return Condition(covariance=covariance, variance=variance, mean=mean, **known)
        if known.pop("samples", measured.samples) != measured.samples:
            self.samples.note("samples", f"took samples from its {measured.samples:,} rows")
        if "input_mean" in known:
            known.setdefault("output_mean", measured.mean)
        if measured.cross_covariance is not None and "input_covariance" in known:
            self.samples.note("pairs", "used the paired inputs in place of input_covariance")
            del known["input_covariance"]
            known.pop("input_samples", None)
        return replace(measured, **known)


def _targets(given: str | list[str], reader: Targets) -> tuple[int, ...]:
    found = {text: reader.of(text) for text in ([given] if isinstance(given, str) else given)}
    for text in (text for text, nodes in found.items() if nodes is None):
        raise InvalidInputError(f"{quote(text)} is none of the nodes, {listing(reader.exact)}.")
    return tuple(sorted({node for nodes in found.values() for node in nodes or ()}))


def open_processes(opener: Opener, processes: Sequence[Process]) -> list[Entry]:
    entries = [_with_matrices(opener, k, process) for k, process in enumerate(processes, 1)]
    for targets in (entry.targets for entry in entries if entry.targets):
        opener.perturbed |= {targets} if isinstance(targets, str) else {*targets}
    for entry, process in zip(entries, processes, strict=True):
        if process.observations is not None:
            tables = process.observations, process.inputs
            entry.samples = opener.samples(f"{entry.name}, ", "observations", *tables)
    return entries


def _with_matrices(opener: Opener, k: int, process: Process) -> Entry:
    """All of a process but its samples."""
    source = process.output_covariance if process.observations is None else process.observations
    label = "" if process.label is None else as_label(process.label)
    name = f"process {k}" + f" {quote(label)}" * (label not in f"{file_name(source)} {k}")
    with about(name):
        _check_fields(process)
    targets = process.targets
    if targets is not None and not isinstance(targets, str):
        targets = [*map(as_label, targets if isinstance(targets, Iterable) else [targets])]
    entry = Entry(name=name, label=label or _stem(source), targets=targets)
    for own, value in vars(process).items():
        if value is not None and own in (*COVARIANCES, *MEANS):
            entry.matrices[own] = opener.matrix(f"{name}, ", own, value)
        elif value is not None and own.endswith("samples"):
            with about(f"{name}, {own}"):
                entry.counts[own] = read_count(value, opener.files)
    return entry


def table_entries(tables: Sequence[tuple[Samples, object]]) -> list[Entry]:
    """Beside tables with targets, one without them that is named as a control is one."""
    entries, has_targets = [], any(samples.roles("target") for samples, _ in tables)
    for k, (samples, source) in enumerate(tables, 1):
        label = _stem(source) or ("table" if len(tables) == 1 else f"table {k}")
        entries.append(Entry(name=label, label=label, samples=samples, tables=len(tables)))
        if has_targets and not samples.roles("target") and is_control(label.rpartition("_")[2]):
            entries[-1].targets = []
    return entries


def _stem(source: object) -> str:
    name = file_name(source).replace("\\", "/").rpartition("/")[2].removesuffix(".gz")
    stem, _, suffix = name.rpartition(".")
    return stem if stem and suffix.isalnum() and suffix[:1].isalpha() else name


def _check_fields(process: Process) -> None:
    if (process.observations is None) == (process.output_covariance is None):
        raise InvalidInputError("give exactly one of observations and output_covariance.")
    if process.inputs is not None and process.observations is None:
        raise InvalidInputError("inputs are paired row by row with observations: give those too.")
    if process.input_mean is not None and process.observations is process.output_mean is None:
        raise InvalidInputError("input_mean needs output_mean, or observations to take it from.")
