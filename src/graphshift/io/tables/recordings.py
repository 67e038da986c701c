"""From the tables of a series to one condition for each group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graphshift.data.baselines import adjusted
from graphshift.data.dataset import Condition
from graphshift.data.pages import Page, members
from graphshift.data.recording import Recording
from graphshift.data.runs import Timeline, timeline
from graphshift.errors import InvalidInputError
from graphshift.io.messages import about, listing
from graphshift.io.nodes import check_size
from graphshift.io.table import Labels
from graphshift.io.tables.conditions import census
from graphshift.io.tables.samples import Samples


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
