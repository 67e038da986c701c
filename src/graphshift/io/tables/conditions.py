"""From a table whose rows are in no order to its labelled conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graphshift import limits
from graphshift.aliases import Indices
from graphshift.data.baselines import adjusted
from graphshift.data.dataset import Condition
from graphshift.data.grouping import Pool, depend_on_last, reduce_conditions
from graphshift.data.pages import Pages
from graphshift.errors import InvalidInputError
from graphshift.io.messages import clip, listing, quote
from graphshift.io.nodes import check_size
from graphshift.io.table import Labels
from graphshift.io.tables.samples import Samples
from graphshift.io.tables.targets import Targets, is_control
from graphshift.options import Options


def census(samples: Samples) -> Indices:
    """The rows of each condition; of a table without labels, those of its first page."""
    if not (samples.conditions.names or samples.batches):
        return np.array([np.sum(~np.isnan(samples.sheet.first[0]).all(axis=1))])
    sizes = np.zeros(0, dtype=int)
    for page in samples.pages():
        check_size(len(samples.conditions.seen), nodes=0)
        counted = np.bincount(page.condition, minlength=len(sizes))
        sizes = counted + np.pad(sizes, (0, len(counted) - len(sizes)))
    return sizes


def unordered(
    samples: Samples, sizes: Indices, nodes: Labels, pool: Pool | None, options: Options
) -> list[Condition]:
    """The conditions of a table whose rows are in no order."""
    pages: Pages = samples.pages
    spent, inputs = 0.0, samples.inputs
    if samples.roles("run", "batch", "covariate"):
        pages, spent = adjusted(
            pages, np.array([len(sizes), *(len(b.seen) for b in samples.batches)])
        )
    width = len(nodes) + (len(inputs.columns) if inputs else 0)
    joint = width if width == 2 * len(nodes) else len(nodes)
    driven = () if inputs is None else nodes if joint == width else inputs.piece.names or ()
    reduced = reduce_conditions(
        pages, sizes, len(nodes), joint=joint, quota=samples.cells // width, spent=spent, pool=pool
    )
    conditions = [
        replace(own, input_labels=driven, label=label, group=group, targets=targets)
        for own, (label, group, targets) in zip(
            reduced, _names(samples, nodes, options), strict=True
        )
    ]
    _note_gaps(samples, conditions)
    return conditions


def _names(
    samples: Samples, nodes: Labels, options: Options
) -> Iterator[tuple[str, str | None, tuple[int, ...] | None]]:
    """The label, the group and the targets of each condition."""
    columns, reader = samples.roles("target"), Targets(nodes)
    keys, unknown = samples.conditions.labels(), []
    values = {key[name] for key in keys for name in columns}
    if columns and options.control is not None and options.control not in values:
        raise InvalidInputError(
            f"the control {quote(options.control)} is none of the values of {listing(columns)}, "
            f"which are {listing(sorted(values))}."
        )
    # Beside named controls, an empty cell is a sample whose target was not found out.
    is_blank_unknown = len(columns) == 1 and (options.control or any(map(is_control, values)))
    for key in keys:
        cells = [key[name] for name in columns]
        found = [() if cell == options.control else reader.of(cell) for cell in cells]
        targets = tuple(sorted({k for own in found for k in own or ()})) if columns else None
        if None in found or (is_blank_unknown and cells == [""] != [options.control]):
            targets = None
            unknown.append(" ".join(cells))
        numbered = (f"{n} {v}" if v.replace(".", "").isdigit() else v for n, v in key.items())
        label = ", ".join(filter(None, numbered)) or ("control" if targets == () else "")
        group = next((key[name] for name in samples.roles("group")), None)
        yield clip(label, limits.MAX_LABEL_LENGTH), group, targets
    if unknown:
        samples.notes.append(
            f"found no nodes for {listing(dict.fromkeys(unknown))} in {listing(columns)}, so their "
            "targets count as unknown; a control may be named with the option control"
        )


def require_covariances(conditions: Sequence[Condition], nodes: Labels) -> None:
    for own in (own for own in conditions if own.covariance is None):
        lacking = [] if own.counts is None else [nodes[k] for k in np.flatnonzero(own.counts < 2)]
        if not lacking or own.samples == 1:
            raise InvalidInputError("a covariance needs at least 2 rows, and this has fewer.")
        raise InvalidInputError(
            f"a covariance needs at least 2 values of each node, but {listing(lacking)} has "
            "fewer. Fill the gaps, or remove that node from every table."
        )


def _note_gaps(samples: Samples, conditions: Sequence[Condition]) -> None:
    holed = [own for own in conditions if own.counts is not None and own.counts.min() > 1]
    if holed and (worth := sum(own.samples or 0 for own in holed if own.blocks)):
        samples.notes.append(f"used the rows that have gaps; all are worth {worth:,} whole rows")


def note_dependence(samples: Samples, conditions: Sequence[Condition]) -> None:
    rows = max((own.rows for own in conditions if own.rows), key=lambda own: len(own.values))
    run = np.repeat(rows.runs, np.diff(rows.starts, append=len(rows.values)))
    if depend_on_last(rows.values, run, plainly=True):
        samples.notes.append(
            "its rows depend on those before them, but were read in no order; if they are steps "
            "in time, give the table as series, or add a time column"
        )
