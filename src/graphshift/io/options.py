"""Options from a request, a call or a file, whose nodes and columns may be named by numbers."""

import difflib
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError

from graphshift.errors import InvalidInputError
from graphshift.io.labels import as_label, as_list
from graphshift.io.messages import clip, quote
from graphshift.io.schema import Model, explained
from graphshift.options import Options


def read_options(values: object) -> Options:
    """The checked options of a job."""
    return read_model(values, Options)


def read_model(values: object, model: type[Model], prefix: str = "options, ") -> Model:
    """Checked options of any kind."""
    if not isinstance(values, Mapping):
        raise InvalidInputError('options: give an object, as in {"name": "value"}.')
    for name in values.keys() - model.model_fields.keys():
        close = difflib.get_close_matches(clip(name), model.model_fields, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"Use {', '.join(model.model_fields)}."
        raise InvalidInputError(f"options: there is no option {quote(name)}. {advice}")
    checked = dict(values)
    for name in checked.keys() & {"forbidden_edges", "required_edges"}:
        checked[name] = _edges(name, checked[name])
    for name in checked.keys() & {"covariates", "missing_values"}:
        checked[name] = as_list(checked[name])
    for name in checked.keys() & {"control", "by", *(n for n in checked if n.endswith("_column"))}:
        if isinstance(checked[name], int | float):
            checked[name] = as_label(checked[name])
    if "tiers" in checked:
        checked["tiers"] = [[*map(as_label, as_list(tier))] for tier in as_list(checked["tiers"])]
    try:
        return model.model_validate(checked)
    except ValidationError as error:
        raise explained(error, prefix) from None


def _edges(option: str, edges: Any) -> list[tuple[str, str]]:
    pairs = []
    for edge in as_list(edges):
        is_pair = isinstance(edge, list | tuple | np.ndarray) and len(edge) == 2
        if not is_pair or not all(isinstance(end, str | int | np.integer) for end in edge):
            raise InvalidInputError(
                f"options, {option}: {quote(edge)} is not a pair [source, target] of labels."
            )
        pairs.append((as_label(edge[0]), as_label(edge[1])))
    return pairs
