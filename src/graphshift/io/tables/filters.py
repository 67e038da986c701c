"""A measured filter, with the errors of its entries."""

from typing import Any

import numpy as np

from graphshift.data.dataset import Condition, Dataset
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.formats import open_table
from graphshift.io.messages import about, quote
from graphshift.io.tables.opening import Opener, Responses, place_of
from graphshift.io.tables.roles import check_named


def read_filter(opener: Opener, filter: Any, error: Any) -> Dataset:
    values, piece = opener.matrix("", "filter", filter)
    if isinstance(error, str) and cells.is_number(error):
        error = cells.number(error)
    if error is not None:
        with about(place_of("filter_error", error)):
            numbers = open_table(error, opener.files, "filter_error").head
        if numbers.size == 1:
            error = np.full(values.shape, numbers.item())
        else:
            errors, own = opener.matrix("", "filter_error", error)
            opener.nodes.settle(opener.given, piece)
            back = np.argsort(opener.nodes.positions(piece))
            error = opener.aligned(errors, own)[np.ix_(back, back)]
    return with_filter(opener, Responses(piece, values, error))


def with_filter(opener: Opener, responses: Responses) -> Dataset:
    check_named(opener.options, ())
    piece, values, error = responses
    nodes = opener.nodes.settle(opener.given, piece)
    values = opener.aligned(values, piece)
    is_measured = ~np.isnan(values)
    if np.isinf(values).any() or not (is_measured & ~np.eye(len(nodes), dtype=bool)).any():
        raise InvalidInputError(f"{piece.place}: it needs finite responses of one node to another.")
    if error is not None:
        error = np.where(is_measured, opener.aligned(error, piece), np.nan)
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
