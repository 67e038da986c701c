"""The text that names a node, a column or a sample."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphshift.aliases import Indices
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import listing, quote
from graphshift.limits import MAX_LABEL_LENGTH

Labels = tuple[str, ...]

FORMULA_STARTS = ("=", "+", "-", "@")  # A spreadsheet runs a cell that starts so.
_STAND_IN = re.compile(r"(|V|X|Var|Column|column_)[01]")  # From pandas, R, MATLAB, Excel, Polars.
_CONTROL = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def as_label(value: object) -> str:
    """Any name as text, without the padding and line breaks that a spreadsheet hides."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    label = " ".join(part.strip() for part in str(value).strip().splitlines()).replace("\t", " ")
    label = unicodedata.normalize("NFC", label)  # macOS stores an accent as a letter of its own.
    # The apostrophe in front of a formula is not part of the label: it keeps it text in a CSV.
    return label[1:] if label[:1] == "'" and label.startswith(FORMULA_STARTS, 1) else label


def as_list(value: Any) -> list[Any]:
    """One value may stand for a list of one."""
    if np.iterable(value) and not isinstance(value, str):
        return list(value)
    return [] if value is None else [value]


def check_labels(labels: Sequence[str]) -> Labels:
    """Labels that can name nodes: present, short and each used once."""
    for position, label in enumerate(labels, 1):
        if not label:
            raise InvalidInputError(f"label {position} is empty. Give every node a label.")
        if len(label) > MAX_LABEL_LENGTH:
            raise TooLargeError(
                f"the label {quote(label)} is past the limit of {MAX_LABEL_LENGTH} characters."
            )
        if _CONTROL.search(label):
            raise InvalidInputError(f"the label {quote(label)} holds a control character.")
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise InvalidInputError(
            f"the label {listing(repeated)} is repeated. Give every node its own label."
        )
    return tuple(labels)


def is_counting(labels: Sequence[str]) -> bool:
    """Whether these are the labels that a program makes up: 0, 1, 2 or V1, V2, V3."""
    match = _STAND_IN.fullmatch(labels[0]) if labels else None
    return match is not None and all(
        label == f"{match[1]}{k}" for k, label in enumerate(labels, int(labels[0][-1]))
    )


def positions(labels: Labels, order: Sequence[str]) -> Indices:
    """Where each label of `order` lies among `labels`; -1 if it is not there."""
    position = {label: k for k, label in enumerate(labels)}
    return np.array([position.get(label, -1) for label in order])
