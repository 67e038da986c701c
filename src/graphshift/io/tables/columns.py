"""What one column is likely to be, by its header and its contents."""

from typing import Literal

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.data.runs import JITTER
from graphshift.errors import InvalidInputError
from graphshift.io.cells import GAPS, is_number
from graphshift.io.header import STEADY
from graphshift.io.labels import as_label
from graphshift.io.messages import quote
from graphshift.io.table import JUDGED_ROWS, Column, Table
from graphshift.io.tables.clock import LEAST_STEPS, MOSTLY, is_year, unit_of
from graphshift.io.tables.targets import Targets, is_control
from graphshift.io.tables.vocabulary import Kind, Role, is_sure, role_by_name, words
from graphshift.io.times import are_dates, parse_times

Guess = Role | Literal["category"]
"""A category is text with few values, under a header that says nothing."""

MOST_CLOCKS = 2  # If more columns rise all the way, they are nodes with a trend.
EXPECTED_TIES = 10  # Where so many are due, none occurs by chance once in 20,000 times.
CLOCK_ROWS = 1_000  # Enough to see whether a column rises evenly.
LEAST_BLOCKS = 3  # A column with fewer steps may be a stimulus that was switched on.
EXACT_STEP = 0.05  # Away from the first columns, a clock must be this even to differ from a trend.


def as_numbers(column: Column) -> Array | None:
    """The column as numbers, if that is what it holds."""
    if column.dtype != object:
        return column
    start = [text for text in column[:JUDGED_ROWS] if text not in GAPS]
    if not start or not all(map(is_number, start)) or "%" in "".join(start):
        return None
    try:
        return parse_times(column)
    except InvalidInputError:  # Doses may stand beside a word such as 'vehicle'.
        return None


def guess_roles(table: Table, kind: Kind, known: dict[str, Role]) -> dict[str, Guess]:
    """Of every column whose role is not `known`. Only one among the numbers can be a node."""
    targets, is_leading = Targets(table.columns or ()), True
    roles: dict[str, Guess] = {}
    for name in table.names:
        column, is_text = table.column(name), name not in table.places
        if name in known or (table.is_upright and not is_text):
            roles[name] = known.get(name, "node")
        elif (numbers := as_numbers(column)) is None:
            is_label = kind != "table" and role_by_name(name) in ("condition", "target")
            roles[name] = "condition" if is_label else _text(name, column, targets, not table.rest)
        elif not name or (not table.rest and np.isnan(numbers[0]) and np.isnan(numbers).all()):
            roles[name] = "unused" if name else "id"
        else:
            # Fractions can only be a node or a clock, and the first rows tell which.
            is_plain = not role_by_name(name) and (abs(np.modf(numbers[:JUDGED_ROWS])[0]) > 0).any()
            numbers = numbers[:CLOCK_ROWS] if is_plain else numbers
            numbers = numbers[np.isfinite(numbers)]
            guess = _by_header(name, numbers, targets) or _by_shape(name, numbers, is_leading, kind)
            roles[name] = guess or ("unused" if is_text else "node")
        is_leading &= roles[name] not in ("node", "time")
    trends = {n for n in table.places.keys() - known if roles[n] == "time" and not role_by_name(n)}
    others = (table.column(n) for n in table.places if roles[n] == "node" or n in trends)
    if trends and sum(_one_way(own) > STEADY and np.ptp(own) != 0 for own in others) > MOST_CLOCKS:
        roles |= dict.fromkeys(trends, "node")
    if "target" in roles.values():  # Beside it, a column such as `guide_id` tells no condition.
        labels = [name for name in roles.keys() - known if roles[name] == "condition"]
        roles |= {name: "unused" for name in labels if role_by_name(name) == "target"}
    return roles


def _by_header(name: str, values: Array, targets: Targets) -> Role | None:
    """The role that the header of some numbers suggests, if they bear it out."""
    if len(values) <= (0 if is_sure(name) else LEAST_STEPS):
        return None
    if role_by_name(name) == "time" and _could_be_time(name, values):
        return "time"
    if (named := role_by_name(name, strictly=True)) is None:
        return None
    distinct, counts = np.unique(values, return_counts=True)
    is_whole, is_few = not (distinct % 1).any(), len(distinct) ** 2 <= len(values)
    # A design comes in blocks, or gives its levels about equally many rows.
    is_design = is_sure(name) or _blocks(values) < len(values) / 10 or _is_balanced(counts)
    repeats = is_design and 2 * len(distinct) <= len(values)
    if named == "target" and is_whole and targets.share(map(as_label, distinct)) > 0.5:
        return "target"
    if named in ("condition", "target", "time"):
        is_label = repeats and (is_few or (is_whole and named != "target"))
        return None if not is_label else "time" if named == "time" else "condition"
    if is_whole and repeats:
        return "run" if named == "id" else named
    is_counter = len(distinct) == len(values) or _one_way(values) == 1 or is_sure(name)
    return "id" if is_whole and is_counter else None


def _by_shape(name: str, values: Array, is_leading: bool, kind: Kind) -> Role | None:
    """What no measurement looks like. `is_leading` if neither a node nor a time stands before."""
    if len(values) <= LEAST_STEPS + 1:
        return None
    is_whole, blocks = (np.rint(values) == values).all(), _blocks(values)
    if blocks > STEADY * len(values) and _one_way(values) > STEADY:
        if _evenness(values, JITTER if is_leading else EXACT_STEP) > STEADY:
            counts_rows = is_whole and (abs(np.diff(values)) == 1).all()
            return "id" if counts_rows or role_by_name(name) in ("id", "run") else "time"
        if is_leading and kind == "series" and _one_way(values) == 1:
            return "time"
    if not is_whole or len(values) / LEAST_BLOCKS < blocks < len(values):
        return None
    counts = np.unique(values, return_counts=True)[1]
    if len(counts) == len(values):  # So many measurements in so small a range would repeat.
        return "id" if len(values) ** 2 / 2 > EXPECTED_TIES * np.ptp(values) else None
    is_run = LEAST_BLOCKS <= blocks == len(counts) and (is_leading or _is_balanced(counts))
    return "run" if is_run else None


def _one_way(values: Array) -> float:
    """The share of the changes that go the usual way; 1 for a constant."""
    jumps = np.diff(values[np.isfinite(values)])
    rises, falls = int(np.sum(jumps > 0)), int(np.sum(jumps < 0))
    return max(rises, falls) / (rises + falls) if rises + falls else 1.0


def _evenness(values: Array, tolerance: float = JITTER) -> float:
    """The share of the changes that have the usual size and sign."""
    jumps = np.diff(values)
    if len(jumps := jumps[jumps != 0]) < 1:
        return 0.0
    step = np.quantile(jumps, 0.5, method="higher")
    return float(np.mean(abs(jumps - step) <= tolerance * abs(step)))


def _could_be_time(name: str, values: Array) -> bool:
    """Whether numbers under the header of a time run as one does, or would once sorted."""
    distinct, counts = np.unique(values, return_counts=True)
    are_years = "year" in words(name) and is_year(distinct).all()
    if are_years or _one_way(values) > STEADY or _evenness(values) >= MOSTLY:
        return True
    is_grid = len(distinct) > LEAST_STEPS and _evenness(distinct) > MOSTLY
    return bool(is_grid and counts.max() <= 1.5 * np.median(counts))


def _blocks(values: Array) -> int:
    return 1 + int(np.count_nonzero(np.diff(values)))


def _is_balanced(counts: Indices) -> bool:
    return bool(counts.max() <= 2 * counts.min())


def _text(name: str, texts: Column, targets: Targets, is_whole: bool) -> Guess:
    """Unless the table `is_whole`, a column may not have shown all its values yet."""
    if are_dates(texts):
        return "time"
    named, distinct = role_by_name(name), [*dict.fromkeys(texts)]
    if named == "time" and (unit_of(name) or _are_numbered(distinct)):
        return "time" if _are_numbered(distinct) or unit_of(name) == "month" else "unused"
    repeats = 2 * len(distinct) <= len(texts)
    if named not in ("run", "batch"):
        sample = [*map(as_label, distinct[: 10 * JUDGED_ROWS])]
        share, has_control = targets.share(sample), any(map(is_control, sample))
        are_controls = all(map(is_control, filter(None, sample))) or (has_control and not is_whole)
        if named == "target" and (share or are_controls):
            return "target"
        if share > 0.5 or (not is_whole and has_control and named != "condition"):
            if named == "condition" and not has_control and words(name) != ["genotype"]:
                raise InvalidInputError(
                    f"the values of {quote(name)} are also labels of nodes, so it is ambiguous "
                    "whether they name conditions or the nodes that were perturbed. Give it as "
                    "condition_column or as target_column."
                )
            return "target"
    if named in ("target", "condition"):
        return "condition"
    if not repeats:
        return "id"
    if named in ("run", "batch") or role_by_name(name, strictly=True) == "id":
        return "batch" if named == "batch" else "run"
    is_label = "" not in distinct and (len(distinct) > 1 or not is_whole)
    return "category" if is_label else "unused"


def _are_numbered(texts: list[str]) -> bool:
    """As 'day 1', 'day 2' are."""
    stems = {text.translate(dict.fromkeys(b"0123456789.")) for text in texts if text}
    return len(stems) == 1 and stems.isdisjoint(texts)
