"""The line that says how the tables were read."""

from collections.abc import Sequence

from graphshift.data.dataset import Condition
from graphshift.io.messages import clip
from graphshift.io.tables.headers import Role
from graphshift.io.tables.samples import Samples


def reading(tables: Sequence[Samples], conditions: Sequence[Condition]) -> list[str]:
    """What the columns of these tables gave, such as "5 conditions from `drug`"."""
    parts = (
        _series(tables, conditions) if conditions[0].is_series else _unordered(tables, conditions)
    )
    if grouping := _columns(tables, "group"):
        parts.append(f"{len({own.group for own in conditions}):,} groups from {grouping}")
    if adjusted := _columns(tables, "batch", "covariate"):
        parts.append(f"adjusted for {adjusted}")
    if tables[0].depth:
        parts.append("counts normalised for depth")
    return parts


def _series(tables: Sequence[Samples], conditions: Sequence[Condition]) -> list[str]:
    clock = _columns(tables, "time")
    parts = [f"a series with the time in {clock}" if clock else "a series in the order of the rows"]
    if (runs := sum(int(own.rows.runs[-1]) + 1 for own in conditions if own.rows)) > 1:
        parts.append(f"{runs:,} runs{_origin(tables, 'run')}")
    return parts


def _unordered(tables: Sequence[Samples], conditions: Sequence[Condition]) -> list[str]:
    count, origin = len(conditions), _origin(tables, "condition", "target")
    parts = [f"{count:,} condition{'s' * (count > 1)}{origin or ' of rows in no order'}"]
    if targets := _columns(tables, "target"):
        has_controls = any(own.targets == () for own in conditions)
        parts.append(f"targets from {targets}, {'with' if has_controls else 'without'} controls")
    if runs := _columns(tables, "run"):
        parts.append(f"{sum(len(own.runs.seen) for own in tables):,} runs from {runs}")
    return parts


def _origin(tables: Sequence[Samples], *roles: Role) -> str:
    sources = [_columns(tables, *roles), f"{len(tables):,} tables" if len(tables) > 1 else ""]
    return f" from {' in '.join(filter(None, sources))}" if any(sources) else ""


def _columns(tables: Sequence[Samples], *roles: Role) -> str:
    names = dict.fromkeys(name for own in tables for name in own.roles(*roles))
    return " and ".join(f"`{clip(name)}`" if name else "the index" for name in names)
