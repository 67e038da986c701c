"""Put the tables of a request together as a dataset, and say how they were read."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from graphshift.data.dataset import Condition, Dataset
from graphshift.data.depth import usual_depth
from graphshift.errors import InvalidInputError
from graphshift.io.labels import Labels
from graphshift.io.messages import about, clip, quote
from graphshift.io.tables.conditions import unordered
from graphshift.io.tables.entries import Entry
from graphshift.io.tables.filters import with_filter
from graphshift.io.tables.opening import Opener
from graphshift.io.tables.recordings import recorded
from graphshift.io.tables.roles import check_named
from graphshift.io.tables.samples import Samples
from graphshift.io.tables.targets import is_control
from graphshift.io.tables.vocabulary import Role
from graphshift.threads import threads_for


def assemble(opener: Opener, entries: Sequence[Entry]) -> Dataset:
    for entry in entries:
        if found := entry.open():
            if len(entries) > 1:
                raise InvalidInputError(f"{found[0].place}: give a table of responses alone.")
            return with_filter(opener, opener.nodes.add(found[0]), *found[1:])
    sampled = [entry.samples for entry in entries if entry.samples]
    series = [own for own in sampled if own.roles.is_series]
    loose = [own for own in sampled if not own.roles.is_series]
    entries = [e for e in entries if not (e.samples and e.samples.roles.is_series)]
    check_named(opener.options, {name for own in sampled for name in own.table.names})
    if any(entry.has_target_column for entry in entries):
        for entry in (own for own in entries if own.targets is None and not own.has_target_column):
            if is_control(entry.label.rpartition("_")[2]):  # Such as net1_wildtype.csv.
                entry.targets = []
    elif opener.options.control is not None:
        raise InvalidInputError(
            "options, control: no table has a column of targets. Name it as target_column."
        )
    nodes = opener.nodes.settle(entries[0].outputs if entries else series[0].piece)
    has_table = any(entry.kind == "table" for entry in entries)
    if loose and (has_table or opener.perturbed) and opener.options.transform != "none":
        _normalise(loose)

    are_samples = all(e.samples and "output_mean" not in e.matrices for e in entries) and not series
    logged = _take_logs(loose, opener.options.transform) if are_samples else ()
    # Idle BLAS threads would spin, on the cores that parse the next rows.
    with threads_for(len(nodes)), np.errstate(over="ignore", invalid="ignore"):
        conditions, within = unordered(opener, entries)
        recordings = recorded(series, len(nodes)) if series else []
    means = [own.mean for own in (*conditions, *recordings) if own.mean is not None]
    if len(loose) == len(entries) and (unmeasured := np.isnan(means).all(axis=0)).any():
        raise InvalidInputError(
            f"{sampled[0].piece.place}: the node {quote(nodes[unmeasured.argmax()])} has no value "
            "in any table. Leave it out."
        )
    is_told = has_table or any(own.roles("run", "batch", "covariate", "group") for own in loose)
    reading = [*_reading(loose, conditions)] if is_told else []
    return Dataset(
        nodes=nodes,
        conditions=(*conditions, *recordings),
        within=within,
        logged=logged,
        reading="; ".join([*reading, *(_reading(series, recordings) if series else ())]),
        repairs=opener.repairs(),
    )


def _normalise(tables: Sequence[Samples]) -> None:
    longest = max(tables, key=lambda own: len(own.table))
    if depth := usual_depth(longest.counts(longest.table)):
        for own in tables:
            own.depth = depth
        longest.notes.add(
            f"scaled the counts of each row to a total of about {depth.total:,.0f}, since their "
            "depth differs; transform none keeps them as they are"
        )


def _take_logs(tables: Sequence[Samples], transform: Literal["auto", "none", "log"]) -> Labels:
    """The nodes whose logarithms are taken as the rows stream by. Later, most rows are gone."""
    is_long = any(own.table.rest or own.table.values.size > own.cells for own in tables)
    if transform == "none" or not is_long:
        return ()
    from graphshift.data.transform import log_offsets  # The client starts without SciPy.

    nodes, starts = tables[0].nodes.labels, []
    for own in tables:
        with about(own.piece.place):
            starts.append(own.first_rows())
    if (offsets := log_offsets(starts, transform)) is None:
        return ()
    for own in tables:
        own.offsets = offsets
    return tuple(nodes[k] for k in np.flatnonzero(~np.isnan(offsets)))


def _reading(tables: Sequence[Samples], conditions: Sequence[Condition]) -> Iterator[str]:
    """What the columns of these tables gave, such as "5 conditions from `drug`"."""

    def columns(*roles: Role) -> str:
        names = dict.fromkeys(name for own in tables for name in own.roles(*roles))
        return " and ".join(f"`{clip(name)}`" if name else "the index" for name in names)

    def origin(*roles: Role) -> str:
        sources = [columns(*roles), f"{len(tables):,} tables" * (len(tables) > 1)]
        return f" from {' in '.join(filter(None, sources))}" * any(sources)

    if conditions[0].is_series:
        clock = columns("time")
        yield f"a series with the time in {clock}" if clock else "a series in the order of the rows"
        if (runs := sum(int(own.rows.runs[-1]) + 1 for own in conditions if own.rows)) > 1:
            yield f"{runs:,} runs{origin('run')}"
    else:
        count, source = len(conditions), origin("condition", "target") or " of rows in no order"
        yield f"{count:,} condition{'s' * (count > 1)}{source}"
        if targets := columns("target"):
            has_controls = any(own.targets == () for own in conditions)
            yield f"targets from {targets}, {'with' if has_controls else 'without'} controls"
        if columns("run"):
            yield f"{sum(len(own.runs.seen) for own in tables):,} runs from {columns('run')}"
    if grouping := columns("group"):
        yield f"{len({own.group for own in conditions}):,} groups from {grouping}"
    if adjusted := columns("batch", "covariate"):
        yield f"adjusted for {adjusted}"
    if tables[0].depth:
        yield "counts normalised for depth"
