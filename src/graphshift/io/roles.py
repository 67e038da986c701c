"""The role of every column of a table of samples, and whether its rows are steps in time."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from graphshift.data.grouping import LEAST_RUN, depend_on_last
from graphshift.data.runs import timeline
from graphshift.errors import InvalidInputError
from graphshift.io.columns import Guess, as_numbers, guess_numbers, guess_text
from graphshift.io.headers import Role, role_by_name
from graphshift.io.messages import listing, quote
from graphshift.io.row_order import choose_clock, read_clock, refuse_countdown
from graphshift.io.sheet import Sheet, codes, levels
from graphshift.io.table import as_label
from graphshift.io.targets import Targets
from graphshift.options import Options

Kind = Literal["table", "series", "observations"]

SNAPSHOT = 30  # Rows. With so many at each time, the times are conditions.
MOST_CLOCKS = 2  # More columns that rise evenly under unknown headers are nodes with a trend.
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
    return [(option, as_label(name), role) for option, name, role in named if name is not None]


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
    apart, labels = (
        draft.having("run", "batch", "group"),
        draft.having("condition", "target", "category"),
    )
    is_series, parting = kind == "series", []
    if is_series or (clock and options.input_model not in ("white", "independent")):
        parting = [n for n in labels if n in draft.told or _parts_runs(sheet, n, clock, apart)]
        # In a table of conditions a clock may merely say when each sample was taken.
        nodes = draft.having("node") if labels and options.time_column is None else []
        is_series = is_series or _has_steps(sheet, clock, [*apart, *parting], nodes)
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
        known: dict[str, Role] = dict.fromkeys(sheet.places.keys() & {*nodes}, "node")
        self.roles = _guesses(sheet, kind, known | self.told)
        self.give("batch", [name for name in self.having("covariate") if _is_batch(sheet, name)])
        for role in {*self.told.values()} & {"condition", "target", "run", "time"}:
            self.give("unused", self.guessed(role))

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


def _guesses(sheet: Sheet, kind: Kind, known: dict[str, Role]) -> dict[str, Guess]:
    targets, is_leading = Targets(sheet.table.columns or ()), True
    roles: dict[str, Guess] = {}
    for name in sheet.names:
        column, is_text = sheet.column(name), name not in sheet.places
        if name in known or (sheet.table.is_upright and not is_text):
            roles[name] = known.get(name, "node")
        elif not is_text and sheet.is_whole and np.isnan(column).all():
            roles[name] = "unused"
        elif (numbers := as_numbers(column)) is None:
            is_plain = kind != "table" and role_by_name(name) in ("condition", "target")
            roles[name] = (
                "condition" if is_plain else guess_text(name, column, targets, not sheet.is_whole)
            )
        elif name:
            guess = guess_numbers(name, numbers, is_leading, kind == "series")
            if guess == "target" and not targets.share(map(as_label, np.unique(numbers))):
                guess = "condition" if 2 * levels(sheet, name) <= len(numbers) else "node"
            roles[name] = "unused" if is_text and guess == "node" else guess
        else:
            roles[name] = "id"
        is_leading &= roles[name] != "node"
    trends = [n for n, role in roles.items() if role == "time" and n in sheet.places]
    trends = [name for name in trends if name not in known and role_by_name(name) != "time"]
    return roles | dict.fromkeys(trends if len(trends) > MOST_CLOCKS else (), "node")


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


def _has_steps(sheet: Sheet, clock: list[str], runs: list[str], nodes: list[str]) -> bool:
    """Whether most rows are one step after another, and any `nodes` depend on the step before."""
    times = timeline(codes(sheet, *runs), read_clock(sheet, clock, sheet.first))
    if times.is_coarse or 2 * len(times.starts) > len(times.order):
        return False
    values = sheet.first[0][times.order[:, None], np.array([sheet.places[n] for n in nodes], int)]
    return not nodes or depend_on_last(values, times.run_of_rows())
