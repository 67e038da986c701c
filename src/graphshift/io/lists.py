"""Small files that hold no measurements: the labels of the nodes, and the edges of a graph."""

import math
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io import cells
from graphshift.io.arrays import read_npy
from graphshift.io.containers import CONTAINERS, Container
from graphshift.io.dialect import COMMENT, Row, encoding_of, pieces, split
from graphshift.io.documents import is_json, read_document
from graphshift.io.labels import Labels, as_label, check_labels
from graphshift.io.messages import about, quote
from graphshift.io.nodes import check_node_count
from graphshift.io.source import Upload, file_name, is_file, open_file
from graphshift.limits import MAX_LINE_LENGTH

_LABEL_HEADERS = ("node", "nodes", "label", "labels", "name", "names", "id")
_EDGE_HEADERS = (("source", "target"), ("from", "to"))


def read_labels(source: Any, files: ExitStack) -> Labels:
    """Labels from a sequence, or from a file: a JSON list, or one row or one column of text."""
    if is_file(source):
        if (upload := _open_list(source, files)).format() == "npy":
            source = read_npy(upload)
        else:
            source = read_document(upload) if is_json(upload) else _listed(_rows(upload, "\t;,"))
    if not isinstance(source, Iterable) or isinstance(source, set | frozenset | dict):
        raise InvalidInputError("give a list of labels, in the order of the columns.")
    labels = source.ravel() if isinstance(source, np.ndarray) else list(source)
    check_node_count(len(labels))
    for label in labels:
        if label is None or isinstance(label, list | dict):
            raise InvalidInputError(f"{quote(label)} is not a label. Give a list of texts.")
    return tuple(map(as_label, labels))


def read_graph(path: str | os.PathLike[str]) -> tuple[Labels, Array]:
    """The nodes and the shift of a file with the columns source, target and, if any, weight.

    A file `<name>.nodes.txt` beside it lists all the nodes in order. Without one, they come in
    the order in which the edges name them.
    """
    listed = Path(path).with_suffix(".nodes.txt")
    with about(file_name(path)), ExitStack() as files:
        edges = _edges(path, files)
        nodes = list(dict.fromkeys(label for edge in edges for label in edge))
        if listed.exists():
            nodes = [as_label(row[0]) for row in _rows(open_file(listed, files), "\t")]
        check_node_count(len(nodes))
        position = {label: k for k, label in enumerate(check_labels(nodes))}
        shift = np.zeros((len(nodes), len(nodes)))
        for (source, target), weight in edges.items():
            for label in {source, target} - position.keys():
                raise InvalidInputError(f"the node {quote(label)} is not in {listed.name}.")
            shift[position[target], position[source]] = weight
    return tuple(nodes), shift


def read_known_edges(source: object) -> list[tuple[str, str]]:
    """The pairs in a file with the columns source and target, unless their weight is 0."""
    with about(file_name(source)), ExitStack() as files:
        return [pair for pair, weight in _edges(source, files).items() if weight]


def _open_list(source: object, files: ExitStack) -> Upload:
    """The file, or the one sheet or variable in it."""
    if (upload := open_file(source, files)).format() not in CONTAINERS:
        return upload
    if len((container := Container(upload, files)).members) != 1:
        raise InvalidInputError("the file must hold one list and nothing else.")
    return container.open(*container.members)


def _rows(upload: Upload, separators: str) -> list[Row]:
    if upload.size() > MAX_LINE_LENGTH:
        raise TooLargeError(f"the file is past the limit of {MAX_LINE_LENGTH:,} bytes.")
    text = "".join(pieces(upload, encoding_of(upload)))
    lines = [line for line in text.split("\n") if line.strip() and line[:2] != "# "]
    separator = next((s for s in separators if 2 * sum(s in x for x in lines) > len(lines)), "\t")
    return [row for line in lines if any(row := split(line, separator))]


def _listed(rows: list[Row]) -> list[str]:
    """The one row; or the column that is headed as the labels, or that stands alone."""
    if len(rows) < 2:
        return [cell for row in rows for cell in row if cell]
    heads = [cell.lower() for cell in rows[0]]
    for column in (heads.index(name) for name in _LABEL_HEADERS if name in heads):
        return [row[column] if len(row) > column else "" for row in rows[1:]]
    filled = [[cell for cell in row if cell] for row in rows]
    if len(filled[0]) == 1 < len(filled[1]) and not heads[0]:
        filled = filled[1:]  # R and pandas write a vector under a header, and count its rows.
    if any(len(row) > 1 + row[0].isdigit() for row in filled):
        raise InvalidInputError("the labels must be one row, one column, or a column headed node.")
    return [row[-1] for row in filled]


def _edges(source: object, files: ExitStack) -> dict[tuple[str, str], float]:
    rows = [row for row in _rows(_open_list(source, files), "\t;, ") if not COMMENT.match(row[0])]
    columns = [0, 1, 2]
    for k, header in enumerate([cell.lower() for cell in row] for row in rows):
        if ends := next((names for names in _EDGE_HEADERS if {*names} <= {*header}), None):
            columns = [header.index(name) for name in (*ends, "weight") if name in header]
            rows = rows[k + 1 :]
            break
        if k == 0 and {"source", "target", "weight"}.intersection(header):
            raise InvalidInputError("the header needs the columns source and target.")
    if not rows:
        raise InvalidInputError("the file lists no edge.")
    weights = [row[columns[2]] if columns[2:] and len(row) > columns[2] else "1" for row in rows]
    decimal = cells.decimal_mark(weights, usual=".")
    edges: dict[tuple[str, str], float] = {}
    for row, text in zip(rows, weights, strict=True):
        weight = cells.number(text, decimal)
        if len(row) <= max(columns[:2]) or weight is None or not math.isfinite(weight):
            raise InvalidInputError(
                f"the row {quote(','.join(row))} is not a source, a target and a finite weight."
            )
        start, end = as_label(row[columns[0]]), as_label(row[columns[1]])
        if edges.setdefault((start, end), weight) != weight:
            raise InvalidInputError(f"the edge {quote(start)} to {quote(end)} has two weights.")
    return edges
