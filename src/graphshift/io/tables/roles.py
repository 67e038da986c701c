"""The role of every column of a table of samples, and whether its rows are steps in time."""

import difflib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from graphshift.data.grouping import LEAST_RUN, depend_on_last
from graphshift.data.runs import timeline
from graphshift.errors import InvalidInputError
from graphshift.io.labels import as_label
from graphshift.io.messages import listing, quote
from graphshift.io.table import JUDGED_ROWS, Table
from graphshift.io.tables.clock import MOSTLY, choose_clock, read_clock, refuse_countdown
from graphshift.io.tables.columns import Guess, as_numbers, guess_roles
from graphshift.io.tables.pages import codes, levels
from graphshift.io.tables.vocabulary import Kind, Role, role_by_name
from graphshift.options import Options

SNAPSHOT = 30  # Rows. With so many at each time, the times are conditions.
_OPTIONS: dict[str, Role] = {
    "condition_column": "condition",
    "target_column": "target",
    "run_column": "run",
    "time_column": "time",
    "by": "group",
}


@dataclass
class Roles:
    by_column: dict[str, Guess]
    told: Collection[str] = ()
    """The columns whose role an option gave."""
    is_series: bool = False

    def __call__(self, *roles: Guess) -> list[str]:
        """The columns that have one of these roles."""
        return [name for name, role in self.by_column.items() if role in roles]

    def guessed(self, *roles: Guess) -> list[str]:
        return [name for name in self(*roles) if name not in self.told]

    def give(self, role: Guess, names: Iterable[str]) -> None:
        self.by_column.update(dict.fromkeys(names, role))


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


def find_roles(table: Table, kind: Kind, options: Options, nodes: Collection[str]) -> Roles:
    """Options outrank guesses, and `nodes` are known to be nodes."""
    roles = _as_told(table, kind, options, nodes)
    if kind == "observations":
        roles.give("unused", roles.guessed("condition", "target", "category") + roles("time"))
    roles.give("unused", _redundant_targets(table, roles.guessed("target")))
    clock = choose_clock(table, roles("time"))
    roles.give("unused", [name for name in roles("time") if name not in clock])
    labels, parting = roles("condition", "target", "category"), []
    is_series = kind == "series"
    if is_series or (clock and options.input_model not in ("white", "independent")):
        if counters := _counters(table, roles, clock):
            roles.give("id" if clock else "time", counters[:1])
            clock = clock or counters[:1]
        apart = roles("run", "batch", "group")
        parting = [n for n in labels if n in roles.told or _parts_runs(table, n, clock, apart)]
        unknown = [name for name in roles("node") if clock and name not in nodes]
        parting += _unnamed_runs(table, unknown, [*clock, *apart, *parting])
        is_series = is_series or _has_steps(table, roles, clock, [*apart, *parting])
    if is_series:
        roles.give("unused", labels)
        roles.give("run", [*parting, *roles("batch")])
        for name in [] if clock else roles.guessed("id"):
            refuse_countdown(name, table.column(name))
    else:
        _settle_unordered(table, roles, clock)
    return replace(roles, is_series=is_series)


def _as_told(table: Table, kind: Kind, options: Options, nodes: Collection[str]) -> Roles:
    """The guess of each column by itself, overruled by the options."""
    told = {name: role for _, name, role in named_columns(options) if name in table.names}
    known: dict[str, Role] = dict.fromkeys(table.places.keys() & {*nodes}, "node")
    roles = Roles(guess_roles(table, kind, known | told), told)
    if options.control is not None and not roles("target"):
        labels = roles.guessed("condition", "category", "id", "unused")
        roles.give("target", [n for n in labels if options.control in {*table.column(n)}][:1])
    roles.give("batch", [name for name in roles("covariate") if _is_batch(table, name)])
    for option, role in _OPTIONS.items():  # An empty name says that no column has the role.
        if getattr(options, option) == "" or role in told.values():
            roles.give("unused", roles.guessed(role))
    if options.condition_column == "":
        roles.give("unused", roles("category"))
    return roles


def _settle_unordered(table: Table, roles: Roles, clock: list[str]) -> None:
    rows, categories = len(table), roles("category")
    roles.give("unused", [*categories, *clock])
    if categories and not roles("condition", "target", "group"):
        if levels(table, *categories) > min(levels(table, name) for name in categories):
            raise InvalidInputError(
                f"each of {listing(categories)} could tell the conditions. Name one as "
                "condition_column, and any that is a batch among the covariates."
            )
        roles.give("condition", categories[:1])
    if clock and rows >= SNAPSHOT * levels(table, *clock):
        roles.give("batch" if roles("target") else "condition", clock)
    cell = roles("condition", "target", "group")
    short = [n for n in roles.guessed("run") if rows < LEAST_RUN * levels(table, n, *cell)]
    roles.give("id", short)


def _is_batch(table: Table, name: str) -> bool:
    """Whether a covariate's values are names, rather than amounts."""
    numbers = as_numbers(table.column(name))
    if numbers is None or role_by_name(name, strictly=True) in ("batch", "run", "id"):
        return True
    return bool(not (numbers % 1 > 0).any() and levels(table, name) ** 3 <= len(numbers))


def _redundant_targets(table: Table, names: list[str]) -> list[str]:
    """Guides repeat what their genes say, while `target_1` and `target_2` add up."""
    if len({name.rstrip("0123456789AB") for name in names}) < 2:
        return []
    coarsest, *others = sorted(names, key=lambda name: levels(table, name))
    for other in others:
        if levels(table, other, coarsest) > levels(table, other):
            raise InvalidInputError(
                f"both {quote(coarsest)} and {quote(other)} could name the nodes that were "
                "perturbed. Name one as target_column."
            )
    return others


def _parts_runs(table: Table, name: str, clock: list[str], apart: list[str]) -> bool:
    """Whether a label marks whole recordings, and not events within one."""
    if clock and levels(table, name, *clock, *apart) > levels(table, *clock, *apart):
        return True
    own = codes(table, name)
    return bool(np.count_nonzero(np.diff(own)) <= own.max() < len(own) / LEAST_RUN)


def _counters(table: Table, roles: Roles, clock: list[str]) -> list[str]:
    """Columns such as `trial` and `sample` that number the steps of each run, and not the runs."""
    rows, runs = len(table), roles("run")
    return [
        name
        for name in roles.guessed("run")
        if as_numbers(table.column(name)) is not None
        and np.sum(np.diff(codes(table, name)) == 1) > MOSTLY * rows
        and rows < levels(table, name) * levels(table, *runs)
        and not (clock and levels(table, *clock, *{*runs} - {name}) < levels(table, *clock, *runs))
    ]


def _unnamed_runs(table: Table, names: list[str], keys: list[str]) -> list[str]:
    """A column of whole numbers that holds each time of a panel once, whatever its header."""
    whole = [name for name in names if not np.modf(table.column(name)[:JUDGED_ROWS])[0].any()]
    rows, times = len(table), levels(table, *keys) if whole else len(table)
    few = (name for name in whole if 2 * times <= rows and levels(table, name) * times <= 2 * rows)
    return [name for name in few if levels(table, name, *keys) == rows][:1]


def _has_steps(table: Table, roles: Roles, clock: list[str], runs: list[str]) -> bool:
    """Whether most rows are one step after another, or the user said that they are in time."""
    times = timeline(codes(table, *runs), read_clock(table, clock))
    if times.is_coarse or clock[0] in roles.told:
        return not times.is_coarse
    if 2 * len(times.starts) > len(times.order):
        return False
    if not roles("condition", "target"):
        return True
    # In a table of conditions, a clock may merely say when each sample was taken.
    nodes = np.array([table.places[name] for name in roles("node")], dtype=int)
    values = table.values[times.order[:, None], nodes]
    return depend_on_last(values, times.run_of_rows(), plainly=False)
