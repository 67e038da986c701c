"""From tables of samples to labelled conditions, and one line on how they were read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graphshift import limits
from graphshift.aliases import Indices
from graphshift.data.baselines import adjusted
from graphshift.data.dataset import Condition
from graphshift.data.grouping import Pool, depend_on_last, reduce_conditions
from graphshift.data.pages import Page, Pages, members
from graphshift.data.recording import Recording
from graphshift.data.runs import Timeline, timeline
from graphshift.errors import InvalidInputError
from graphshift.io.messages import about, clip, listing, quote
from graphshift.io.nodes import check_size
from graphshift.io.samples import Samples
from graphshift.io.table import Labels
from graphshift.io.targets import Targets, is_control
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


def recorded(runs: Sequence[Samples], nodes: int) -> list[Condition]:
    """One series for each group."""
    groups: dict[str | None, Recording] = {}
    labels = _stimuli(runs)
    expected = sum(len(own.sheet.first[0]) for own in runs)
    for samples in runs:
        with about(samples.piece.place):
            for k, page in enumerate(_adjusted_series(samples)):
                keys, count = samples.conditions.labels(), len(page.values)
                for code, rows in members(page.condition):
                    group = next(iter(keys[code].values()), None)
                    values = page.values[rows]
                    share = samples.cells // values.shape[1] * len(values) // count
                    if group not in groups:
                        check_size(len(groups) + 1, 2 * nodes * bool(groups))
                        size = expected * len(values) // count
                        groups[group] = Recording(nodes, size, share * len(runs))
                    times = timeline(page.run[rows], None if page.time is None else page.time[rows])
                    _note_times(samples, times, len(values))
                    groups[group].add(values, times, quota=0 if k else max(share, 1))
    with about(runs[0].piece.place if len(runs) == 1 else "series"):
        return [
            replace(
                own.condition(),
                label="the series" + f" of {group}" * bool(group),
                group=group,
                input_labels=labels,
            )
            for group, own in groups.items()
        ]


def _stimuli(runs: Sequence[Samples]) -> Labels:
    """The labels of the inputs, which every run must have in the same order."""
    labels = [
        own.inputs.piece.labels or tuple(f"input {k + 1}" for k in range(own.inputs.piece.count))
        if own.inputs
        else ()
        for own in runs
    ]
    for samples, own in zip(runs, labels, strict=True):
        if own != labels[0]:
            raise InvalidInputError(
                f"{samples.piece.place}: its inputs are {listing(own) or 'none'}, but those of "
                f"{runs[0].piece.place} are {listing(labels[0]) or 'none'}."
            )
    return labels[0]


def _adjusted_series(samples: Samples) -> Iterator[Page]:
    if not samples.roles("covariate"):
        return samples.pages()
    census(samples)
    sizes = np.array([len(samples.runs.seen)])
    pages, _ = adjusted(
        lambda: (replace(p, condition=p.run, levels=()) for p in samples.pages()), sizes
    )
    return (
        replace(own, values=new.values) for own, new in zip(samples.pages(), pages(), strict=True)
    )


def _note_times(samples: Samples, times: Timeline, rows: int) -> None:
    if times.is_shuffled and (times.is_coarse or not samples.sheet.is_whole):
        raise InvalidInputError(
            "its times are in no order, and "
            + ("they repeat" if times.is_coarse else "it is too long to be sorted here")
            + ". Sort the rows by run and time, and name any column of runs as run_column."
        )
    if not samples.roles("time"):
        return
    if times.is_reversed:
        samples.note("order", "reversed the rows, since their times run from newest to oldest")
    elif times.is_shuffled:
        samples.note("order", "sorted the rows by their times")
    if times.is_coarse:
        samples.note("ties", "took rows that share a time as steps, in the order of the file")
    if breaks := len(times.starts) - int(times.runs[-1]) - 1:
        samples.note("breaks", f"joined no rows across the uneven steps of its clock ({breaks:,})")
    if untimed := rows - len(times.order):
        samples.note("untimed", f"left out the rows that have no time ({untimed:,})")


def reading(tables: Sequence[Samples], conditions: Sequence[Condition]) -> list[str]:
    """What the columns of these tables gave, such as "5 conditions from `drug`"."""

    def source(*roles: str) -> str:
        names = {
            name: None
            for own in tables
            for name, role in own.roles.by_column.items()
            if role in roles
        }
        return " and ".join(f"`{clip(name) or 'the index'}`" for name in names)

    def counted(count: int, noun: str, *roles: str) -> str:
        origins = [source(*roles), f"{len(tables)} tables" * (len(tables) > 1)]
        origin = " in ".join(filter(None, origins))
        return f"{count:,} {noun}{'s' * (count != 1)}" + f" from {origin}" * bool(origin)

    groups = len({own.group for own in conditions})
    if conditions[0].is_series:
        runs = sum(int(own.rows.runs[-1]) + 1 for own in conditions if own.rows)
        clock = (
            f"with the time in {source('time')}" if source("time") else "in the order of the rows"
        )
        parts = [f"a series {clock}", counted(runs, "run", "run") * (runs > 1)]
    else:
        runs = sum(len(own.runs.seen) for own in tables)
        controls = sum(own.targets == () for own in conditions)
        parts = [
            counted(len(conditions), "condition", "condition", "target"),
            f"targets from {source('target')}, {'with' if controls else 'without'} controls"
            * bool(source("target")),
            f"{runs:,} runs from {source('run')}" * bool(source("run")),
        ]
    parts += [
        f"{groups:,} groups from {source('group')}" * bool(source("group")),
        f"adjusted for {source('batch', 'covariate')}" * bool(source("batch", "covariate")),
        "counts normalised for depth" * bool(tables[0].depth),
    ]
    return [*filter(None, parts)]
