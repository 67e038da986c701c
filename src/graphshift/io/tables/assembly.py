"""Put the tables of a request together as the conditions of a dataset."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphshift import limits
from graphshift.data.baselines import on_one_baseline
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.depth import usual_depth
from graphshift.data.grouping import Pool
from graphshift.errors import InvalidInputError
from graphshift.io.messages import about, quote
from graphshift.io.nodes import check_size
from graphshift.io.table import Labels
from graphshift.io.tables.conditions import census, note_dependence, require_covariances, unordered
from graphshift.io.tables.entries import Entry, open_processes, table_entries
from graphshift.io.tables.filters import with_filter
from graphshift.io.tables.opening import Opener, Responses
from graphshift.io.tables.reading import reading
from graphshift.io.tables.recordings import recorded
from graphshift.io.tables.roles import check_named
from graphshift.io.tables.samples import Samples
from graphshift.process import Process
from graphshift.threads import threads_for

FEW_CONDITIONS, MANY_CONDITIONS = 16, 1_000  # Between them, the size of the matrices decides.
OWN_CELLS = 2**21  # Conditions x N x N. With their blocks, up to 300 MB.


def assemble(
    opener: Opener,
    processes: Sequence[Process],
    tables: Sequence[Any],
    runs: Sequence[tuple[Any, Any]],
) -> Dataset:
    """`runs` are the tables of a series, each with its inputs or None."""
    entries, series, others = open_processes(opener, processes), [], []
    for source in tables:
        found = opener.table(source)
        if isinstance(found, Responses):
            if len(tables) > 1 or runs:
                raise InvalidInputError(f"{found.piece.place}: give a table of responses alone.")
            return with_filter(opener, found)
        if found.roles.is_series:
            series.append(found)
        else:
            others.append((found, source))
    entries += table_entries(others)
    series += [opener.samples("", "series", *run) for run in runs]
    loose = [entry.samples for entry in entries if entry.samples]
    sampled = [*loose, *series]
    check_named(opener.options, {name for own in sampled for name in own.sheet.names})
    if opener.options.control is not None and not any(own.roles("target") for own in loose):
        raise InvalidInputError(
            "options, control: no table has a column of targets. Name it as target_column."
        )
    nodes = opener.nodes.settle(opener.given, entries[0].outputs if entries else series[0].piece)
    for own in (*sampled, *(own.inputs for own in sampled if own.inputs)):
        if own.piece not in opener.noted:
            own.arrange(opener.nodes.positions(own.piece))
    is_screen = tables or any(entry.targets for entry in entries)
    if loose and is_screen and opener.options.transform != "none":
        _normalise(loose)

    # Idle BLAS threads would spin, on the cores that parse the next rows.
    with threads_for(len(nodes)), np.errstate(over="ignore", invalid="ignore"):
        conditions, pool = _unordered(opener, entries, nodes)
        within = pool.moments() if pool else None
        recordings = recorded(series, len(nodes)) if series else []
    means = [own.mean for own in (*conditions, *recordings) if own.mean is not None]
    if len(loose) == len(entries) and (unmeasured := np.isnan(means).all(axis=0)).any():
        raise InvalidInputError(
            f"{sampled[0].piece.place}: the node {quote(nodes[unmeasured.argmax()])} has no value "
            "in any table. Leave it out."
        )
    has_roles = tables or any(own.roles("run", "batch", "covariate", "group") for own in loose)
    parts = reading(loose, conditions) if loose and has_roles else []
    parts += reading(series, recordings) if series else []
    return Dataset(
        nodes=nodes,
        conditions=(*conditions, *recordings),
        within=within,
        reading="; ".join(parts),
        repairs=opener.repairs(),
    )


def _normalise(tables: Sequence[Samples]) -> None:
    longest = max(tables, key=lambda own: len(own.sheet.first[0]))
    if depth := usual_depth(longest.counts(longest.sheet.first)):
        for own in tables:
            own.depth = depth
        longest.notes.append(
            f"scaled the counts of each row to a total of {depth:,.0f}, since their depth differs; "
            "transform none keeps them as they are"
        )


def _unordered(
    opener: Opener, entries: Sequence[Entry], nodes: Labels
) -> tuple[list[Condition], Pool | None]:
    sizes = {}
    for entry in entries:
        with about(entry.outputs.place):
            sizes[entry] = census(entry.samples) if entry.samples else np.zeros(1, dtype=int)
    count, n, pool = sum(map(len, sizes.values())), len(nodes), None
    is_many = count > MANY_CONDITIONS or (count > FEW_CONDITIONS and count * n**2 > OWN_CELLS)
    is_many |= count * n**2 > limits.MAX_HELD_CELLS
    has_targets = any(entry.has_targets for entry in entries)
    if is_many and has_targets:
        pool = Pool(n, sum(int(own.sum()) for own in sizes.values()), limits.KEPT_CELLS // n)
    check_size(count, 0 if pool else n)
    set_aside: dict[Samples, list[Condition]] = {}
    contexts: dict[object, list[Condition]] = {}
    for entry in entries:
        found = [Condition()]
        if samples := entry.samples:
            is_plain = not (samples.inputs or entry.matrices)
            with about(samples.piece.place):
                found = unordered(
                    samples, sizes[entry], nodes, pool if is_plain else None, opener.options
                )
                # Targets make use of single rows, and other processes make up for absent nodes.
                is_excused = entry.tables or has_targets or (count > 1 and found[0].samples != 1)
                if not is_excused:
                    require_covariances(found, nodes)
            if not is_plain and any(own.covariance is None for own in found):
                set_aside[samples] = found
                continue
            if is_plain and (entry.tables or count == 1):
                note_dependence(samples, found)
        for own, context in zip(found, entry.contexts(), strict=True):
            contexts.setdefault(context, []).append(entry.completed(own, opener, nodes))
    for samples, found in set_aside.items():  # Known inputs need every node beside them.
        if not contexts:
            with about(samples.piece.place):
                require_covariances(found, nodes)
        samples.notes.append("did not use this process, since it lacks the values of some node")
    return on_one_baseline([*contexts.values()]), pool
