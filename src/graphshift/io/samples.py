"""Tables of samples: which way they lie, their gaps, and their reduction to moments."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from graphshift.aliases import Array
from graphshift.data.blocks import batch_rows, rechunk, summarize
from graphshift.data.memory import Memory
from graphshift.data.moments import Moments
from graphshift.errors import InvalidInputError
from graphshift.io import labels
from graphshift.io.messages import about, quote
from graphshift.io.nodes import Nodes
from graphshift.io.placeholders import Placeholders
from graphshift.io.table import JUDGED_ROWS, Table
from graphshift.threads import threads_for

STEADY = 0.9  # The share of its steps that a counter keeps: it may start again with each run.
_CLOCK = re.compile(r"(t|time\w*|date|year|day|frame|step|seconds)\b.*", re.I)
_COUNTER = re.compile(rf"{_CLOCK.pattern}|(index|id|sample|trial|row|unnamed: 0)\b.*|#", re.I)


def orient(table: Table, nodes: Nodes) -> Table:
    """The table with samples as its rows, and only nodes as its columns."""
    table = labels.orient(table, nodes)
    for k, label in reversed([*enumerate(table.columns or ())]):
        is_extra = k == 0 and nodes.are((table.columns or ())[1:])
        if _may_have_counter(table, nodes) and (is_extra or _is_named_counter(table, k)):
            table.notes.append(f"left out the column {quote(label)}, which counts the samples")
            if _CLOCK.fullmatch(label):
                times = table.head[:JUDGED_ROWS, k].astype(str).astype(object)
                table = replace(table, side={"clock": times} | table.side)
            table = table.keeping(np.delete(np.arange(table.width), k))
    return table


def _may_have_counter(table: Table, nodes: Nodes) -> bool:
    return table.width > 2 and table.width != nodes.count and not nodes.are(table.columns)


def _steps(table: Table, column: int) -> Array:
    values = table.head[:, column]
    with np.errstate(over="ignore"):
        return np.diff(values[np.isfinite(values)])


def _is_named_counter(table: Table, column: int) -> bool:
    if not (table.columns and _COUNTER.fullmatch(table.columns[column])):
        return False
    steps = _steps(table, column)
    return bool(max(np.sum(steps > 0), np.sum(steps < 0)) > STEADY * len(steps))


def reduce_table(table: Table) -> tuple[Moments, Array]:
    """The moments of the complete rows."""
    return _reduce(_finite(table), table.width, table, "rows")


def reduce_pairs(outputs: Table, inputs: Table, inputs_place: str) -> tuple[Moments, Array]:
    """The moments of the complete rows [y, x]."""

    def pairs(spacing: bool) -> Iterator[Array]:
        def chunks(table: Table) -> Iterator[Array]:
            rows = _finite(table)
            return (c[~np.isnan(c).all(axis=1)] for c in rows) if spacing else rows

        def input_chunks() -> Iterator[Array]:
            with about(f"paired with {inputs_place}"):
                yield from chunks(inputs)

        size, counts = batch_rows(outputs.width), np.zeros(2, dtype=int)
        streams = rechunk(chunks(outputs), size), rechunk(input_chunks(), size)
        for y, x in zip_longest(*streams, fillvalue=np.empty((0, outputs.width))):
            counts += len(y), len(x)
            shared = min(len(y), len(x))
            yield np.hstack([y[:shared], x[:shared]])
        if counts[0] != counts[1]:
            raise _UnpairedError(
                f"this has {counts[0]:,} rows, but {inputs_place} has {counts[1]:,}. They are "
                "paired row by row, so they need the same rows."
            )

    # An empty row is a gap if the other table has a row in its place, and otherwise mere spacing.
    with suppress(_UnpairedError):
        return _reduce(pairs(spacing=False), 2 * outputs.width, outputs, "input-output pairs")
    try:
        return _reduce(pairs(spacing=True), 2 * outputs.width, outputs, "input-output pairs")
    except _UnpairedError as error:
        raise InvalidInputError(error.detail) from None


class _UnpairedError(InvalidInputError):
    """Two paired tables differ in length."""


def reduce_series(table: Table, memory: Memory) -> tuple[Moments, Array]:
    """The moments of the complete rows [y_t+1, y_t]: a gap ends one run and starts another."""

    def pairs() -> Iterator[Array]:
        last: Array = np.empty((0, table.width))
        # In batches of one size, the sums are the same to the last bit in every format.
        for chunk in rechunk(_finite(table), batch_rows(table.width)):
            memory.add(chunk)
            rows = np.concatenate([last, chunk])
            yield np.hstack([rows[1:], rows[:-1]])
            last = rows[-1:]

    return _reduce(pairs(), 2 * table.width, table, "pairs of consecutive rows")


def _column(table: Table, index: int) -> str:
    index %= table.width
    return f"column {quote(table.columns[index]) if table.columns else index + 1}"


def _finite(table: Table) -> Iterator[Array]:
    """The rows, with NaN for each placeholder."""
    rows, placeholders, is_noted = 0, Placeholders(table.head), False
    for chunk in table.chunks():
        if np.isinf(chunk).any():
            i, j = np.argwhere(np.isinf(chunk))[0]
            raise InvalidInputError(
                f"sample {rows + i + 1}, {_column(table, j)} is infinite. Correct it, or leave "
                "the cell empty."
            )
        if (gaps := placeholders.find(chunk)) is not None:
            i, j = np.argwhere(gaps)[0]
            note = (
                f"read placeholders as gaps, the first being {chunk[i, j]:.12g} in sample "
                f"{rows + i + 1}, {_column(table, j)}"
            )
            if not is_noted and note not in table.notes:  # Paired tables may be read twice.
                table.notes.append(note)
            chunk, is_noted = np.where(gaps, np.nan, chunk), True
        rows += len(chunk)
        yield chunk


def _reduce(chunks: Iterable[Array], width: int, table: Table, unit: str) -> tuple[Moments, Array]:
    gaps = np.zeros(width, dtype=int)
    dropped = 0

    def complete() -> Iterator[Array]:
        nonlocal dropped, gaps
        for chunk in chunks:
            missing = np.isnan(chunk)
            if missing.any():
                gaps += missing.sum(axis=0)
                incomplete = missing.any(axis=1)
                dropped += int(incomplete.sum())
                chunk = chunk[~incomplete]
            yield chunk

    with threads_for(width):  # Idle BLAS threads spin, on the cores that parse the next rows.
        summary = summarize(complete(), width)
    kept = summary[0].samples if summary else 0
    if dropped and kept <= table.width and (kept + dropped > table.width or not summary):
        raise InvalidInputError(
            f"{dropped:,} {unit} have gaps (NaN or empty cells), which leaves too few for "
            f"{table.width} nodes; {_column(table, int(gaps.argmax()))} has the most, "
            f"{gaps.max():,}. Fill the gaps, or remove that node from every table."
        )
    if summary is None:
        raise InvalidInputError(f"a covariance needs at least 2 {unit}, and this has fewer.")
    if not np.isfinite(summary[1]).all():
        raise InvalidInputError("the numbers are too large to square. Give them in a larger unit.")
    if dropped:
        table.notes.append(f"dropped {dropped:,} of {kept + dropped:,} {unit} that have gaps")
    return summary
