"""A process, a table or a run of a series, with all that the request says beside its samples."""

import re
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from graphshift.data.dataset import Condition
from graphshift.errors import InvalidInputError
from graphshift.io.formats import open_table
from graphshift.io.labels import as_label, as_list
from graphshift.io.matrices import COVARIANCES, MEANS
from graphshift.io.messages import about, clip, listing, quote
from graphshift.io.nodes import Piece
from graphshift.io.source import file_name, place_of
from graphshift.io.table import Table
from graphshift.io.tables.long import responses
from graphshift.io.tables.opening import Opener
from graphshift.io.tables.samples import Samples
from graphshift.io.tables.targets import Targets
from graphshift.io.tables.vocabulary import Kind, role_by_name
from graphshift.limits import MAX_LABEL_LENGTH
from graphshift.process import Process

MAX_COUNT = 10**15  # Exact in a float, and more samples than anyone has.
_AROUND_STEM = re.compile(r"^.*[/\\]|(?<=.)\.[a-zA-Z][a-zA-Z\d]*(\.gz)?$")


class Entry:
    """The k-th of its kind. Its matrices are opened at once, and its samples by `open`."""

    def __init__(self, opener: Opener, kind: Kind, k: int, process: Process) -> None:
        self.opener, self.kind, self.process = opener, kind, process
        source = process.output_covariance if process.observations is None else process.observations
        label = "" if process.label is None else as_label(process.label)
        self.label = label or _AROUND_STEM.sub("", file_name(source))
        self.name = f"process {k}" + f" {quote(label)}" * (label not in f"{file_name(source)} {k}")
        self.prefix = f"{self.name}, " * (kind == "observations")
        if kind == "table":
            self.name = "table" + f" {k}" * (opener.tables > 1)
        with about(self.name):
            _check_fields(process)
        targets = process.targets
        self.targets = None if targets is None else [*map(as_label, as_list(targets))]
        opener.perturbed.update(filter(None, self.targets or ()))
        self.samples: Samples | None = None
        self.matrices: dict[str, Piece] = {}
        self.counts: dict[str, int] = {}
        for field, value in vars(process).items():
            if value is not None and field in (*COVARIANCES, *MEANS):
                self.matrices[field] = opener.matrix(field, value, self.prefix)
            elif value is not None and field.endswith("samples"):
                with about(self.prefix + field):
                    self.counts[field] = _count(value)

    def open(self) -> list[Piece]:
        """Open its samples; or, if they are responses, return their filter and its errors."""
        opener, source, inputs = self.opener, self.process.observations, self.process.inputs
        if source is None:
            return []
        with about(place := place_of(self.prefix + self.kind, source)):
            table = opener.table(self.kind, source)
            if self.kind == "table" and (found := responses(table, place, opener.nodes.given)):
                return found
            is_bare = not self.matrices and self.targets is inputs is None and self.prefix
            if is_bare and opener.options.input_model == "auto" and _names_targets(table):
                self.kind = "table"
            self.samples = opener.samples(place, table, self.kind)
        if inputs is not None:
            with about(place := place_of(self.prefix + "inputs", inputs)):
                self.samples.inputs = opener.inputs(place, self.samples, inputs)
        return []

    @property
    def outputs(self) -> Piece:
        return self.samples.piece if self.samples else self.matrices["output_covariance"]

    @property
    def has_target_column(self) -> bool:
        return bool(self.samples and self.samples.roles("target"))

    def contexts(self) -> list[object]:
        """For each of its conditions, what it shares with those that have the same baseline."""
        if self.samples is None:
            return [None]
        keys = self.samples.conditions.labels()
        shared = self.samples.roles("condition", "group") if self.has_target_column else []
        return [(self, *map(key.get, shared)) if self.kind == "table" else None for key in keys]

    def completed(self, measured: Condition, reader: Targets, is_alone: bool) -> Condition:
        """One of the conditions in its samples, with what was given beside them."""
        nodes, notes = self.opener.nodes, self.outputs.notes
        known: dict[str, Any] = {name: nodes.aligned(own) for name, own in self.matrices.items()}
        label, targets = self.label, measured.targets
        if self.targets is not None and targets is None:
            found = {text: reader.of(text) for text in self.targets}
            for text in (text for text, own in found.items() if own is None):
                fault = f"{quote(text)} is none of the nodes, {listing(nodes.labels)}"
                raise InvalidInputError(f"{self.name}, targets: {fault}.")
            targets = tuple(sorted({node for own in found.values() for node in own or ()}))
            label = label or "+".join(nodes.labels[k] for k in targets) or "control"
        labels = [(label or self.name) * (not is_alone or not measured.label), measured.label]
        label = clip(": ".join(filter(None, labels)), MAX_LABEL_LENGTH)
        known |= {**self.counts, "label": label, "targets": targets}
        if "input_samples" in known and "input_covariance" not in known:
            notes.add("did not use input_samples: it needs an input_covariance")
        if self.samples is None:
            covariance = known.pop("output_covariance")
            variance, mean = covariance.diagonal().copy(), known.get("output_mean")
            return Condition(covariance=covariance, variance=variance, mean=mean, **known)
        if known.pop("samples", measured.samples) != measured.samples:
            notes.add(f"took samples from its {measured.samples:,} rows", "samples")
        if "input_mean" in known:
            known.setdefault("output_mean", measured.mean)
        if measured.cross_covariance is not None and "input_covariance" in known:
            notes.add("used the paired inputs in place of input_covariance")
            del known["input_covariance"]
            known.pop("input_samples", None)
        return replace(measured, **known)


def _names_targets(table: Table) -> bool:
    """Whether a column is headed as the targets, and names nodes."""
    reader = Targets(table.columns or ())
    named = (texts for name, texts in table.side.items() if role_by_name(name) == "target")
    return any(reader.share({*texts}) > 0.5 for texts in named)


def _count(source: Any) -> int:
    """A number of samples, given as a number or in a file."""
    source = float(source) if isinstance(source, str) and source.isdecimal() else source
    with ExitStack() as files:
        values = open_table(source, files, "samples").values
    if values.size != 1:
        raise InvalidInputError(
            "this must be one number, the count of samples. Give a table of samples as "
            "observations."
        )
    if not (2 <= (count := values.item()) <= MAX_COUNT and count.is_integer()):
        raise InvalidInputError(f"{count:g} is not a whole number from 2 to {MAX_COUNT:.0e}.")
    return int(count)


def _check_fields(process: Process) -> None:
    if (process.observations is None) == (process.output_covariance is None):
        raise InvalidInputError("give exactly one of observations and output_covariance.")
    if process.inputs is not None and process.observations is None:
        raise InvalidInputError("inputs are paired row by row with observations: give those too.")
    if process.input_mean is not None and process.observations is process.output_mean is None:
        raise InvalidInputError("input_mean needs output_mean, or observations to take it from.")
