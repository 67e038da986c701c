"""Tables of samples: which way they lie, their gaps, and their reduction to moments."""

import hashlib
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
from graphshift.io.matrices import ROUNDING
from graphshift.io.messages import about, quote
from graphshift.io.nodes import Nodes, is_counting
from graphshift.io.placeholders import Placeholders
from graphshift.io.table import JUDGED_ROWS, Labels, Summed, Table
from graphshift.threads import threads_for

PLAINLY_WIDE = 5  # With this many columns to a row, the columns cannot be nodes.
CHANCE = 1e-3  # A row is a header when a sample would look like it less often than this.
MIN_COUNTER = 5  # Fewer values than this may rise evenly by chance.
STEADY = 0.9  # The share of its steps that a counter keeps: it may start again with each run.
_CLOCK = re.compile(r"(t|time\w*|date|year|day|frame|step)\b.*", re.I)
_COUNTER = re.compile(rf"{_CLOCK.pattern}|(index|id|sample|trial|row|unnamed: 0)\b.*|#", re.I)


def orient(table: Table, nodes: Nodes) -> Table:
    """The table with samples as its rows, and only nodes as its columns."""
    if table.rest is None and table.width > len(table.head):
        turned = _strip(table.turned(), nodes, trial=True)
        if _is_turned(_strip(table, nodes, trial=True), turned, nodes):
            table.notes.append(f"turned the table: its {turned.width} rows are the nodes")
            return _strip(table.turned(), nodes)
    upright = _strip(table, nodes)
    if upright.rest is None and _is_matrix(upright):
        raise InvalidInputError(
            "this is a matrix over the nodes, such as a covariance, and not a table of samples. "
            "Give it as input_covariance, output_covariance or filter."
        )
    if upright.rest is None and not _has_names(upright.columns, nodes):
        rows = len(upright.head)
        if nodes.are(upright.rows) or rows == nodes.count != upright.width:
            table.notes.append(f"turned the table: its {rows} rows are the nodes")
            return upright.turned()
        if rows == upright.width and not upright.columns:
            raise InvalidInputError(
                f"the table is {rows} x {rows}, so it is ambiguous whether its rows are samples or "
                "nodes. Add a header with the nodes' labels; or, if it is a covariance, give it "
                "as one."
            )
    return upright


def _is_matrix(table: Table) -> bool:
    """Whether its rows stand for the nodes, as its columns do."""
    values, columns = table.head, table.columns
    if len(values) != table.width or table.width < 3:
        return False
    if columns and not is_counting(columns) and sorted(columns) == sorted(table.rows or ()):
        return True
    return bool(np.allclose(values, values.T, rtol=ROUNDING, atol=0))


def _has_names(labels: Labels | None, nodes: Nodes) -> bool:
    return nodes.are(labels) or bool(labels and not is_counting(labels) and not nodes.labels)


def _is_turned(upright: Table, turned: Table, nodes: Nodes) -> bool:
    """For a table with more columns than rows: are its rows the nodes?"""
    if nodes.are(upright.columns) or nodes.are(turned.columns):
        return not nodes.are(upright.columns)
    if nodes.count:
        if nodes.count in (upright.width, turned.width):
            return upright.width != nodes.count
        return upright.width >= PLAINLY_WIDE * turned.width
    named_columns, named_rows = (_has_names(t.columns, nodes) for t in (upright, turned))
    if upright.width >= PLAINLY_WIDE * turned.width and turned.width > 1:
        return named_rows or not named_columns or _are_numbered(upright.columns or ())
    if named_columns == named_rows and upright.width > turned.width > 1:
        raise InvalidInputError(
            f"the table is {turned.width} x {upright.width}, so it is ambiguous whether its rows "
            "are samples or nodes. Give `nodes`, or label the nodes and not the samples."
        )
    return named_rows and not named_columns


def _are_numbered(labels: Labels) -> bool:
    return len({label.rstrip("0123456789.") for label in labels}) == 1


def _strip(table: Table, nodes: Nodes, trial: bool = False) -> Table:
    """Without a header of numbers, and without a column that counts the samples."""
    notes = [] if trial else table.notes
    if _is_header(table, nodes):
        if not nodes.are(table.first_row):
            notes.append("read the numbers in the first row as the labels of the nodes")
        table = table.with_header()
    if _is_counter(table, nodes):
        name = f" {quote(table.columns[0])}" if table.columns else ""
        notes.append(f"read the first column{name} as the names of the samples, not as a node")
        table = _with_clock(table, 0).with_row_names()
    for k, label in reversed([*enumerate(table.columns or ())]):
        if _may_have_counter(table, nodes) and _is_named_counter(table, k):
            notes.append(f"left out the column {quote(label)}, which counts or times the samples")
            table = _with_clock(table, k).without(k)
    return table


def _with_clock(table: Table, column: int) -> Table:
    if not (table.columns and _CLOCK.fullmatch(table.columns[column])):
        return table
    times = tuple(map(str, table.head[:JUDGED_ROWS, column].tolist()))
    return replace(table, clocks=(*table.clocks, times))


def _is_header(table: Table, nodes: Nodes) -> bool:
    cells, body = table.first_row, table.head[1:101]
    if not cells or not len(body):
        return False
    if nodes.are(cells) or nodes.are(cells[1:]):
        return True
    if not all(cell.isdigit() for cell in cells) or len(set(cells)) < len(cells):
        return False
    whole = float(np.mean(body == np.floor(body)))
    if is_counting(cells):
        return len(cells) > 2 or whole < 0.5
    shuffled = len(cells) > 5 and is_counting(sorted(cells, key=lambda cell: (len(cell), cell)))
    return shuffled or whole ** len(cells) < CHANCE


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


def _is_counter(table: Table, nodes: Nodes) -> bool:
    """Whether the first column counts the samples, upwards or downwards."""
    if table.first_column is None or not _may_have_counter(table, nodes):
        return False
    if (table.columns and nodes.are(table.columns[1:])) or _is_named_counter(table, 0):
        return True
    if len(steps := _steps(table, 0)) < MIN_COUNTER:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        step = np.median(steps)
        return bool(np.mean(abs(steps - step) < 0.05 * abs(step)) > STEADY)


def reduce_table(table: Table) -> tuple[Moments, Array]:
    """The moments of the complete rows."""
    if table.summed and table.summed.key == _key(table):
        table.notes.extend(table.summed.notes)
        return table.summed.moments, table.summed.covariance
    return _reduce(_finite(table), table.width, table, "rows")


def sum_early(table: Table) -> Summed:
    """Reduce a table of samples as if nothing else were known of the nodes."""
    table = orient(table, Nodes())
    earlier = len(table.notes)
    return Summed(_key(table), *reduce_table(table), table.notes[earlier:])


def _key(table: Table) -> bytes:
    shape = repr((table.head.shape, table.columns))
    return hashlib.sha256(shape.encode() + table.head.tobytes("F")).digest()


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
