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
from graphshift.io.labels import Labels
from graphshift.io.messages import about, listing
from graphshift.io.nodes import Piece, check_size
from graphshift.io.tables.conditions import census
from graphshift.io.tables.samples import Samples


def recorded(runs: Sequence[Samples], nodes: int) -> list[Condition]:
    """One series for each group."""
    groups: dict[str | None, Recording] = {}
    labels = _stimuli(runs)
    expected = sum(len(own.table) for own in runs)
    for samples in runs:
        if samples.roles("covariate"):
            census(samples)
        with about(samples.piece.place):
            pages = _adjusted(samples) if samples.roles("covariate") else samples.pages()
            for k, page in enumerate(pages):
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
        found = {group: own.condition() for group, own in groups.items()}
    names = {group: "the series" + f" of {group}" * bool(group) for group in found}
    return [replace(own, label=names[g], group=g, input_labels=labels) for g, own in found.items()]


def _stimuli(runs: Sequence[Samples]) -> Labels:
    """The labels of the inputs, which every run must have in the same order."""
    pieces = (own.inputs.piece if own.inputs else Piece("", 0, None) for own in runs)
    labels = [own.labels or tuple(f"input {k + 1}" for k in range(own.count)) for own in pieces]
    for samples, own in zip(runs, labels, strict=True):
        if own != labels[0]:
            raise InvalidInputError(
                f"{samples.piece.place}: its inputs are {listing(own) or 'none'}, but those of "
                f"{runs[0].piece.place} are {listing(labels[0]) or 'none'}."
            )
    return labels[0]


def _adjusted(samples: Samples) -> Iterator[Page]:
    """Its pages without the effects of the covariates, which are fitted within the runs."""
    sizes, read = np.array([len(samples.runs.seen)]), samples.pages
    pages, _ = adjusted(lambda: (replace(p, condition=p.run, levels=()) for p in read()), sizes)
    for own, new in zip(read(), pages(), strict=True):
        yield replace(own, values=new.values)


def _note_times(samples: Samples, times: Timeline, rows: int) -> None:
    if times.is_shuffled and (times.is_coarse or samples.table.rest):
        raise InvalidInputError(
            "its times are in no order, and "
            + ("they repeat" if times.is_coarse else "it is too long to be sorted here")
            + ". Sort the rows by run and time, and name any column of runs as run_column."
        )
    if not samples.roles("time"):
        return
    notes = samples.notes
    if times.is_reversed:
        notes.add("reversed the rows, since their times run from newest to oldest", "order")
    elif times.is_shuffled:
        notes.add("sorted the rows by their times", "order")
    if times.is_coarse:
        notes.add("took rows that share a time as steps, in the order of the file", "ties")
    if breaks := len(times.starts) - int(times.runs[-1]) - 1:
        notes.add(f"joined no rows across the uneven steps of its clock ({breaks:,})", "breaks")
    if untimed := rows - len(times.order):
        notes.add(f"left out the rows that have no time ({untimed:,})", "untimed")
