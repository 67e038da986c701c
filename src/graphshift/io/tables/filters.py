"""A measured filter, with the errors of its entries."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphshift.data.dataset import Condition, Dataset
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.formats import open_table
from graphshift.io.messages import about, quote
from graphshift.io.nodes import Piece
from graphshift.io.source import place_of
from graphshift.io.tables.opening import Opener
from graphshift.io.tables.roles import check_named


def read_filter(opener: Opener, filter: Any, error: Any) -> Dataset:
    """`error` is a matrix, one number for all entries, or None."""
    piece = opener.matrix("filter", filter)
    if error is None:
        return with_filter(opener, piece)
    error = cells.number(error) if isinstance(error, str) and cells.is_number(error) else error
    with about(place_of("filter_error", error)):
        one = open_table(error, opener, "filter_error").values
    if one.size != 1:
        return with_filter(opener, piece, opener.matrix("filter_error", error))
    return with_filter(opener, piece, replace(piece, values=np.full_like(piece.values, one.item())))


def with_filter(opener: Opener, piece: Piece, errors: Piece | None = None) -> Dataset:
    check_named(opener.options, ())
    nodes = opener.nodes.settle(piece)
    values, error = opener.nodes.aligned(piece), None
    is_measured = ~np.isnan(values)
    if np.isinf(values).any() or not (is_measured & ~np.eye(len(nodes), dtype=bool)).any():
        raise InvalidInputError(f"{piece.place}: it needs finite responses of one node to another.")
    if errors:
        error = np.where(is_measured, opener.nodes.aligned(errors), np.nan)
        for i, j in np.argwhere(is_measured & ~((error >= 0) & np.isfinite(error)))[:1]:
            raise InvalidInputError(
                f"filter_error: the error of row {quote(nodes[i])}, column {quote(nodes[j])} is "
                f"{error[i, j]:g}. Every measured entry needs one that is not negative."
            )
    measured = f"the responses of {is_measured.sum():,} of {values.size:,} pairs of nodes"
    return Dataset(
        nodes=nodes,
        conditions=(Condition(label="filter", filter=values, filter_error=error),),
        reading=measured * (piece.place.startswith("table") or not is_measured.all()),
        repairs=opener.repairs(),
    )
