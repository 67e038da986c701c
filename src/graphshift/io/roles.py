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
    told = {name: role for _, name, role in named_columns(options) if name in sheet.names}
    known: dict[str, Role] = dict.fromkeys(sheet.places.keys() & {*nodes}, "node")
    roles = _guesses(sheet, kind, known | told)
    for name, role in told.items():
        if role == "covariate" and _is_batch(sheet, name):
            roles[name] = "batch"

    def guessed(*wanted: Guess) -> list[str]:
        return [name for name, role in roles.items() if role in wanted and name not in told]

    def give(role: Guess, names: list[str]) -> None:
        roles.update(dict.fromkeys(names, role))

    for role in {*told.values()} & {"condition", "target", "run", "time"}:
        give("unused", guessed(role))
    if kind == "observations":
        give("unused", guessed("condition", "target", "category"))
    clocks = [name for name, role in roles.items() if role == "time"]
    clock = [] if kind == "observations" else choose_clock(sheet, clocks)
    give("unused", [name for name in clocks if name not in clock])
    give("unused", _redundant_targets(sheet, guessed("target")))

    apart = [name for name, role in roles.items() if role in ("run", "batch", "group")]
    labels = [name for name, role in roles.items() if role in ("condition", "target", "category")]
    parting = [name for name in labels if name in told or _parts_runs(sheet, name, clock, apart)]
    is_asked = kind == "series" or (kind == "table" and "time" in told.values())
    is_series = kind == "series" or bool(
        clock
        and options.input_model not in ("white", "independent")
        and _has_steps(sheet, roles, clock, [*apart, *parting], bool(labels) and not is_asked)
    )
    if is_series:
        give("unused", [name for name in labels if name not in parting])
        give("run", [*parting, *(name for name in apart if roles[name] == "batch")])
        for name in [] if clock else guessed("id"):
            refuse_countdown(name, sheet.column(name))
        return Roles(cast(dict[str, Role], roles), is_series=True)

    is_labelled = bool({"condition", "target"} & {*roles.values()})
    if clock and len(sheet.first[0]) >= SNAPSHOT * levels(sheet, *clock):
        give("batch" if "target" in roles.values() else "condition", clock)
    else:
        give("unused", clock)
    categories = guessed("category")
    give("unused", categories)
    if categories and not is_labelled and "group" not in roles.values():
        give("condition", [_sole_category(sheet, categories)])
    cell = [name for name, role in roles.items() if role in ("condition", "target", "group")]
    rows = len(sheet.first[0])
    give("id", [n for n in guessed("run") if rows < LEAST_RUN * levels(sheet, n, *cell)])
    return Roles(cast(dict[str, Role], roles), is_series=False)


def _guesses(sheet: Sheet, kind: Kind, known: dict[str, Role]) -> dict[str, Guess]:
    targets, is_leading = Targets(sheet.table.columns or ()), True
    roles: dict[str, Guess] = {}
    for name in sheet.names:
        column, is_text = sheet.column(name), name not in sheet.places
        if name in known or (sheet.table.is_upright and not is_text):
            roles[name] = known.get(name, "node")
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


def _has_steps(
    sheet: Sheet, roles: dict[str, Guess], clock: list[str], runs: list[str], must_depend: bool
) -> bool:
    """Whether most rows are one step after another. A table of conditions must also show it."""
    times = timeline(codes(sheet, *runs), read_clock(sheet, clock, sheet.first))
    if times.is_coarse or 2 * len(times.starts) > len(times.order):
        return False
    if not must_depend:
        return True
    nodes = [sheet.places[name] for name, role in roles.items() if role == "node"]
    return depend_on_last(sheet.first[0][times.order[:, None], nodes], times.run_of_rows())


def _sole_category(sheet: Sheet, names: list[str]) -> str:
    if levels(sheet, *names) > min(levels(sheet, name) for name in names):
        raise InvalidInputError(
            f"each of {listing(names)} could tell the conditions. Name one as condition_column, "
            "and any that is a batch among the covariates."
        )
    return names[0]
