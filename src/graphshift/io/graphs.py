"""A known graph, from a list of its edges."""

import math
import os
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.layout import is_comment
from graphshift.io.lines import read_rows
from graphshift.io.messages import about, quote
from graphshift.io.nodes import check_node_count
from graphshift.io.source import file_name, open_file
from graphshift.io.table import Labels, as_label, check_labels

_HEADERS = (("source", "target"), ("from", "to"))


def read_graph(path: str | os.PathLike[str]) -> tuple[Labels, Array]:
    """The nodes and the shift of a CSV file with the columns source, target and, if any, weight.

    A file `<name>.nodes.txt` beside it lists all the nodes in order. Without one, they come in
    the order in which the edges name them.
    """
    listed = Path(path).with_suffix(".nodes.txt")
    with about(file_name(path)), ExitStack() as files:
        edges = weighted_pairs(read_rows(open_file(path, files), "\t;, "))
        if listed.exists():
            nodes = [as_label(row[0]) for row in read_rows(open_file(listed, files), "\t")]
        else:
            nodes = list(dict.fromkeys(label for edge in edges for label in edge))
        check_node_count(len(nodes))
        position = {label: k for k, label in enumerate(check_labels(nodes))}
        shift = np.zeros((len(nodes), len(nodes)))
        for (source, target), weight in edges.items():
            for label in {source, target} - position.keys():
                raise InvalidInputError(f"the node {quote(label)} is not in {listed.name}.")
            shift[position[target], position[source]] = weight
    return tuple(nodes), shift


def weighted_pairs(rows: list[list[str]]) -> dict[tuple[str, str], float]:
    rows = [row for row in rows if not is_comment(row[0])]
    columns = [0, 1, 2]
    for k, row in enumerate(rows):
        header = [cell.lower() for cell in row]
        if ends := next((names for names in _HEADERS if {*names} <= {*header}), None):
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
        source, target = as_label(row[columns[0]]), as_label(row[columns[1]])
        if edges.setdefault((source, target), weight) != weight:
            raise InvalidInputError(f"the edge {quote(source)} to {quote(target)} has two weights.")
    return edges
