"""What one column is likely to be, by its header and its contents."""

from typing import Literal

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.headers import Role, role_by_name, words
from graphshift.io.messages import quote
from graphshift.io.row_order import LEAST_STEPS, STEADY, could_be_time, evenness, one_way, unit_of
from graphshift.io.sheet import Column
from graphshift.io.table import JUDGED_ROWS, as_label
from graphshift.io.targets import Targets, is_control
from graphshift.io.times import are_dates, parse_times

Guess = Role | Literal["category"]
"""A category is text with few values, under a header that says nothing."""

LEAST_BLOCKS = 3  # A column with fewer steps may be a stimulus that was switched on.
EXACT_STEP = 0.05  # Away from the first columns, a clock must be this even to differ from a trend.


def as_numbers(column: Column) -> Array | None:
    """The column as numbers, if that is what it holds."""
    if column.dtype != object:
        return column
    start = [text for text in column[:JUDGED_ROWS] if not cells.is_gap(text)]
    if not start or not all(map(cells.is_number, start)):
        return None
    try:
        return parse_times(column)
    except InvalidInputError:  # Doses may stand beside a word such as 'vehicle'.
        return None


def guess_numbers(name: str, values: Array, is_leading: bool, is_series: bool) -> Guess:
    """`is_leading` if no node stands before it."""
    named, known = role_by_name(name, strictly=True), values[np.isfinite(values)]
    if role_by_name(name) == "time" and len(known) and could_be_time(name, values):
        return "time"
    if len(known) <= (0 if named else LEAST_STEPS):
        return "node"
    is_whole = bool((known == np.rint(known)).all())
    if named and named != "time":
        distinct = len(np.unique(known))
        repeats = 2 * distinct <= len(known)
        if named == "condition" and repeats and (is_whole or distinct**2 <= len(known)):
            return named
        if is_whole and repeats:
            return "run" if named == "id" else named
        if is_whole and (
            named == "target" or distinct > STEADY * len(known) or one_way(known) == 1
        ):
            return "target" if named == "target" else "id"
    jumps = np.diff(known)
    moving = np.count_nonzero(jumps)
    if moving > max(LEAST_STEPS, STEADY * len(jumps)) and one_way(known) > STEADY:
        if evenness(known, 0.5 if is_leading else EXACT_STEP) > STEADY:
            counts_rows = is_whole and (abs(jumps) == 1).all()
            return "id" if counts_rows or role_by_name(name) in ("id", "run") else "time"
        if is_leading and is_series and one_way(known) == 1:
            return "time"
    is_in_blocks = LEAST_BLOCKS <= moving + 1 <= len(known) / LEAST_BLOCKS
    if is_leading and is_whole and is_in_blocks and len(np.unique(known)) == moving + 1:
        return "run"
    return "node"


def guess_text(name: str, texts: Column, targets: Targets, has_more: bool) -> Guess:
    """`has_more` if the table goes on, so that a column may not have shown its other values."""
    if are_dates(texts):
        return "time"
    named, distinct = role_by_name(name), [*dict.fromkeys(texts)]
    if named == "time" and (unit_of(name) or _are_numbered(distinct)):
        return "time" if _are_numbered(distinct) or unit_of(name) == "month" else "unused"
    repeats = 2 * len(distinct) <= len(texts)
    if named not in ("run", "batch"):
        sample = [*map(as_label, distinct[: 10 * JUDGED_ROWS])]
        share, has_control = targets.share(sample), any(map(is_control, sample))
        if named == "target" and (share or (has_control and has_more) or _are_controls(sample)):
            return "target"
        if share > 0.5 or (has_more and has_control and named != "condition"):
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
    if named in ("run", "batch", "id"):
        return "batch" if named == "batch" else "run"
    is_label = "" not in distinct and (len(distinct) > 1 or has_more)
    return "category" if is_label else "unused"


def _are_numbered(texts: list[str]) -> bool:
    """As 'day 1', 'day 2' are."""
    stems = {text.translate(dict.fromkeys(b"0123456789.")) for text in texts if text}
    return len(stems) == 1 and stems.isdisjoint(texts)


def _are_controls(texts: list[str]) -> bool:
    return all(is_control(text) or not text for text in texts)
