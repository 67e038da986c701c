"""From the tables whose rows are in no order to their labelled conditions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphshift import limits
from graphshift.aliases import Indices
from graphshift.data.baselines import adjusted, on_one_baseline
from graphshift.data.dataset import Condition
from graphshift.data.grouping import Pool, reduce_conditions, seem_in_time
from graphshift.data.moments import Moments
from graphshift.data.pages import Pages
from graphshift.errors import InvalidInputError
from graphshift.io.messages import about, listing, quote
from graphshift.io.nodes import check_size
from graphshift.io.tables.entries import Entry
from graphshift.io.tables.opening import Opener
from graphshift.io.tables.samples import Samples, are_empty
from graphshift.io.tables.targets import Targets, is_control

FEW_CONDITIONS, MANY_CONDITIONS = 16, 1_000  # Between them, the size of the matrices decides.
OWN_CELLS = 2**21  # Conditions x N x N. With their blocks, up to 300 MB.


def unordered(opener: Opener, entries: Sequence[Entry]) -> tuple[list[Condition], Moments | None]:
    """The conditions; and if they are too many to have a covariance each, their pooled moments."""
    sizes = [census(entry.samples) if entry.samples else np.zeros(1, int) for entry in entries]
    count, n, pool = sum(map(len, sizes)), len(opener.nodes.labels), None
    most = OWN_CELLS if count > FEW_CONDITIONS else limits.MAX_HELD_CELLS
    has_targets = opener.perturbed or any(entry.has_target_column for entry in entries)
    if has_targets and (count > MANY_CONDITIONS or count * n**2 > most):
        pool = Pool(n, int(sum(map(np.sum, sizes))), limits.KEPT_CELLS // n)
    check_size(count, 0 if pool else n)
    reader, set_aside = Targets(opener.nodes.labels), []
    contexts: dict[object, list[Condition]] = {}
    for entry, rows in zip(entries, sizes, strict=True):
        found = [Condition()]
        if samples := entry.samples:
            is_plain = not samples.inputs and not entry.matrices
            with about(samples.piece.place):
                names = _names(samples, reader, opener.options.control)
                found = _reduced(samples, rows, names, pool if is_plain else None)
            # Targets make use of single rows, and other processes make up for absent nodes.
            if not (entry.kind == "table" or has_targets or (count > 1 and found[0].samples != 1)):
                _require_covariances(samples, found)
            if not is_plain and any(own.covariance is None for own in found):
                samples.notes.add("did not use this process, since some node has no values in it")
                set_aside.append((samples, found))  # Known inputs need every node beside them.
                continue
            if is_plain and (entry.kind == "table" or count == 1) and seem_in_time(found):
                samples.notes.add(
                    "its rows depend on those before them, but were read in no order; if they are "
                    "steps in time, give the table as series, or add a time column"
                )
        for own, context in zip(found, entry.contexts(), strict=True):
            contexts.setdefault(context, []).append(entry.completed(own, reader, len(entries) == 1))
    if set_aside and not contexts:
        _require_covariances(*set_aside[0])
    return on_one_baseline([*contexts.values()]), pool.moments() if pool else None


def census(samples: Samples) -> Indices:
    """The rows of each condition; of a table without labels, those of its first page."""
    if not (samples.conditions.names or samples.batches):
        return np.array([np.sum(~are_empty(samples.table.values))])
    sizes = np.zeros(0, dtype=int)
    with about(samples.piece.place):
        for page in samples.pages():
            check_size(len(samples.conditions.seen))
            counted = np.bincount(page.condition, minlength=len(sizes))
            sizes = counted + np.pad(sizes, (0, len(counted) - len(sizes)))
    return sizes


def _reduced(
    samples: Samples, sizes: Indices, names: Sequence[dict[str, Any]], pool: Pool | None
) -> list[Condition]:
    pages: Pages = samples.pages
    spent, inputs, n = 0.0, samples.inputs, len(samples.columns)
    if samples.roles("run", "batch", "covariate"):
        counts = np.array([len(sizes), *(len(batch.seen) for batch in samples.batches)])
        pages, spent = adjusted(pages, counts)
    width = n + (len(inputs.columns) if inputs else 0)
    joint = width if width == 2 * n else n
    driven = () if inputs is None else samples.nodes.labels if joint > n else inputs.piece.names
    quota = samples.cells // width
    reduced = reduce_conditions(pages, sizes, n, joint=joint, quota=quota, spent=spent, pool=pool)
    found = [replace(c, input_labels=driven, **own) for c, own in zip(reduced, names, strict=True)]
    holed = [own for own in found if own.counts is not None and own.counts.min() > 1]
    if worth := sum(own.samples or 0 for own in holed if own.blocks):
        samples.notes.add(f"used the rows that have gaps; all are worth {worth:,} whole rows")
    return found


def _names(samples: Samples, reader: Targets, control: str | None) -> list[dict[str, Any]]:
    """The label, the group and the targets of each condition."""
    columns, keys, unknown, names = samples.roles("target"), samples.conditions.labels(), [], []
    values = {key[name] for key in keys for name in columns}
    if columns and control is not None and control not in values:
        raise InvalidInputError(
            f"the control {quote(control)} is none of the values of {listing(columns)}, "
            f"which are {listing(sorted(values))}."
        )
    # Beside named controls, an empty cell is a sample whose target was not found out.
    is_blank_unknown = len(columns) == 1 and (control or any(map(is_control, values)))
    grouping = samples.roles("group")
    for key in keys:
        cells = [key[name] for name in columns]
        found = [() if cell == control else reader.of(cell) for cell in cells]
        targets = tuple(sorted({k for own in found for k in own or ()})) if columns else None
        if None in found or (is_blank_unknown and cells == [""] != [control]):
            targets = None
            unknown.append(" ".join(cells))
        numbered = (f"{n} {v}" if v.replace(".", "").isdigit() else v for n, v in key.items())
        blank = "control" if targets == () else "unknown" if columns else ""
        label = ", ".join(filter(None, numbered)) or blank
        group = key[grouping[0]] if grouping else None
        names.append({"label": label, "group": group, "targets": targets})
    if unknown:
        samples.notes.add(
            f"found no nodes for {listing(dict.fromkeys(unknown))} in {listing(columns)}, so their "
            "targets count as unknown; a control may be named with the option control"
        )
    return names


def _require_covariances(samples: Samples, conditions: Sequence[Condition]) -> None:
    for own in (own for own in conditions if own.covariance is None):
        fault = "2 rows, and this has fewer"
        if own.counts is not None and own.counts.min() < 2 and own.samples != 1:
            lacking = listing(samples.nodes.labels[k] for k in np.flatnonzero(own.counts < 2))
            advice = "Fill the gaps, or remove that node from every table"
            fault = f"2 values of each node, but {lacking} has fewer. {advice}"
        raise InvalidInputError(f"{samples.piece.place}: a covariance needs at least {fault}.")
