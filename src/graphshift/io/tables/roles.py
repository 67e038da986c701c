"""The role of every column of a table of samples, and whether its rows are steps in time."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass
from typing import cast

import numpy as np

from graphshift.data.grouping import LEAST_RUN, depend_on_last
from graphshift.data.runs import timeline
from graphshift.errors import InvalidInputError
from graphshift.io.messages import listing, quote
from graphshift.io.table import as_label
from graphshift.io.tables.columns import Guess, Kind, as_numbers, guess_roles
from graphshift.io.tables.headers import Role, role_by_name
from graphshift.io.tables.row_order import MOSTLY, choose_clock, read_clock, refuse_countdown
from graphshift.io.tables.sheet import Sheet, codes, levels
from graphshift.options import Options

SNAPSHOT = 30  # Rows. With so many at each time, the times are conditions.
_OPTIONS: dict[str, Role] = {
    "condition_column": "condition",
    "target_column": "target",
    "run_column": "run",
    "time_column": "time",
    "by": "group",
}


@dataclass(frozen=True)
class Roles:
    by_column: dict[str, Role]
    is_series: bool

    def __call__(self, *roles: Role) -> list[str]:
        """The columns that have one of these roles."""
        return [name for name, role in self.by_column.items() if role in roles]


def named_columns(options: Options) -> list[tuple[str, str, Role]]:
    """Each option that names a column, the column, and the role that it gives."""
    named = [(option, getattr(options, option), role) for option, role in _OPTIONS.items()]
    named += [("covariates", name, "covariate") for name in options.covariates]
    return [(option, as_label(name), role) for option, name, role in named if name]


def check_named(options: Options, columns: Collection[str]) -> None:
    for option, name, _ in named_columns(options):
        if name not in columns:
            close = difflib.get_close_matches(name, columns, n=1)
            advice = f" Did you mean {quote(close[0])}?" if close else ""
            raise InvalidInputError(
                f"options, {option}: no table of samples has the column {quote(name)}.{advice}"
            )


def find_roles(sheet: Sheet, kind: Kind, options: Options, nodes: Collection[str]) -> Roles:
    """Options outrank guesses, and `nodes` are known to be nodes."""
    draft = _Draft(sheet, kind, options, nodes)
    if kind == "observations":
        draft.give(
            "unused", draft.guessed("condition", "target", "category") + draft.having("time")
        )
    draft.give("unused", _redundant_targets(sheet, draft.guessed("target")))
    clock = choose_clock(sheet, draft.having("time"))
    draft.give("unused", [name for name in draft.having("time") if name not in clock])
    labels, parting = draft.having("condition", "target", "category"), []
    is_series = kind == "series"
    if is_series or (clock and options.input_model not in ("white", "independent")):
        if counters := _counters(draft, clock):
            draft.give("id" if clock else "time", counters[:1])
            clock = clock or counters[:1]
        apart = draft.having("run", "batch", "group")
        parting = [n for n in labels if n in draft.told or _parts_runs(sheet, n, clock, apart)]
        parting += _unnamed_runs(draft, [*clock, *apart, *parting]) if clock else []
        is_series = is_series or _has_steps(draft, clock, [*apart, *parting])
    if is_series:
        draft.give("unused", labels)
        draft.give("run", [*parting, *draft.having("batch")])
        for name in [] if clock else draft.guessed("id"):
            refuse_countdown(name, sheet.column(name))
    else:
        _settle_unordered(draft, clock)
    return Roles(cast(dict[str, Role], draft.roles), is_series)


class _Draft:
    """The roles while they are being settled."""

    def __init__(self, sheet: Sheet, kind: Kind, options: Options, nodes: Collection[str]) -> None:
        self.sheet = sheet
        self.told = {name: role for _, name, role in named_columns(options) if name in sheet.names}
        self.known: dict[str, Role] = dict.fromkeys(sheet.places.keys() & {*nodes}, "node")
        self.roles = guess_roles(sheet, kind, self.known | self.told)
        if options.control is not None and not self.having("target"):
            labels = self.guessed("condition", "category", "id", "unused")
            self.give("target", [n for n in labels if options.control in {*sheet.column(n)}][:1])
        self.give("batch", [name for name in self.having("covariate") if _is_batch(sheet, name)])
        for option, role in _OPTIONS.items():  # An empty name says that no column has the role.
            if getattr(options, option) == "" or role in self.told.values():
                self.give("unused", self.guessed(role))
        if options.condition_column == "":
            self.give("unused", self.guessed("category"))

    def having(self, *roles: Guess) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    def guessed(self, *roles: Guess) -> list[str]:
        return [name for name in self.having(*roles) if name not in self.told]

    def give(self, role: Guess, names: list[str]) -> None:
        self.roles.update(dict.fromkeys(names, role))


def _settle_unordered(draft: _Draft, clock: list[str]) -> None:
    sheet, rows = draft.sheet, len(draft.sheet.first[0])
    categories = draft.having("category")
    draft.give("unused", [*categories, *clock])
    if categories and not draft.having("condition", "target", "group"):
        if levels(sheet, *categories) > min(levels(sheet, name) for name in categories):
            raise InvalidInputError(
                f"each of {listing(categories)} could tell the conditions. Name one as "
                "condition_column, and any that is a batch among the covariates."
            )
        draft.give("condition", categories[:1])
    if clock and rows >= SNAPSHOT * levels(sheet, *clock):
        draft.give("batch" if draft.having("target") else "condition", clock)
    cell = draft.having("condition", "target", "group")
    draft.give(
        "id", [n for n in draft.guessed("run") if rows < LEAST_RUN * levels(sheet, n, *cell)]
    )


def _is_batch(sheet: Sheet, name: str) -> bool:
    """Whether a covariate's values are names, rather than amounts."""
    numbers = as_numbers(sheet.column(name))
    if numbers is None or role_by_name(name, strictly=True) in ("batch", "run", "id"):
        return True
    return bool(not (numbers % 1 > 0).any() and levels(sheet, name) ** 3 <= len(numbers))


def _redundant_targets(sheet: Sheet, names: list[str]) -> list[str]:
    """Guides repeat what their genes say, while `target_1` and `target_2` add up."""
    if len({name.rstrip("0123456789AB") for name in names}) < 2:
        return []
    coarsest, *others = sorted(names, key=lambda name: levels(sheet, name))
    for other in others:
        if levels(sheet, other, coarsest) > levels(sheet, other):
            raise InvalidInputError(
                f"both {quote(coarsest)} and {quote(other)} could name the nodes that were "
                "perturbed. Name one as target_column."
            )
    return others


def _parts_runs(sheet: Sheet, name: str, clock: list[str], apart: list[str]) -> bool:
    """Whether a label marks whole recordings, and not events within one."""
    if clock and levels(sheet, name, *clock, *apart) > levels(sheet, *clock, *apart):
        return True
    own = codes(sheet, name)
    return bool(np.count_nonzero(np.diff(own)) <= own.max() < len(own) / LEAST_RUN)


def _counters(draft: _Draft, clock: list[str]) -> list[str]:
    """Columns such as `trial` and `sample` that number the steps of each run, and not the runs."""
    sheet, rows, runs = draft.sheet, len(draft.sheet.first[0]), draft.having("run")
    return [
        name
        for name in draft.guessed("run")
        if as_numbers(sheet.column(name)) is not None
        and np.sum(np.diff(codes(sheet, name)) == 1) > MOSTLY * rows
        and rows < levels(sheet, name) * levels(sheet, *runs)
        and not (clock and levels(sheet, *clock, *{*runs} - {name}) < levels(sheet, *clock, *runs))
    ]


def _unnamed_runs(draft: _Draft, keys: list[str]) -> list[str]:
    """A column of whole numbers that holds each time of a panel once, whatever its header."""
    sheet, rows = draft.sheet, len(draft.sheet.first[0])
    if (times := levels(sheet, *keys)) > rows / 2:
        return []
    for name in (n for n in draft.having("node") if n not in draft.known):
        column = sheet.column(name)
        is_few = not (column % 1).any() and len(np.unique(column)) * times <= 2 * rows
        if is_few and levels(sheet, name, *keys) == rows:
            return [name]
    return []


def _has_steps(draft: _Draft, clock: list[str], runs: list[str]) -> bool:
    """Whether most rows are one step after another, or the user said that they are in time."""
    sheet = draft.sheet
    times = timeline(codes(sheet, *runs), read_clock(sheet, clock, sheet.first))
    if times.is_coarse or clock[0] in draft.told:
        return not times.is_coarse
    if 2 * len(times.starts) > len(times.order):
        return False
    if not draft.having("condition", "target"):
        return True
    # In a table of conditions, a clock may merely say when each sample was taken.
    nodes = np.array([sheet.places[name] for name in draft.having("node")], dtype=int)
    values = sheet.first[0][times.order[:, None], nodes]
    return depend_on_last(values, times.run_of_rows(), plainly=False)
