"""A result as a file that another tool opens. Edges point from cause to effect."""

import csv
import io
from collections.abc import Callable
from dataclasses import fields

import numpy as np
import orjson

from graphshift.errors import InvalidInputError
from graphshift.io.messages import quote
from graphshift.io.wire import dump_result
from graphshift.result import Edge, Result

MEDIA_TYPES = {
    "json": "application/json",
    "npz": "application/octet-stream",
    "mat": "application/x-matlab-data",
    "csv": "text/csv; charset=utf-8",
    "graphml": "application/graphml+xml",
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # A spreadsheet runs a cell that starts so.


def export(result: Result, format: str) -> bytes:
    """The result in one of the formats of `MEDIA_TYPES`."""
    if format not in _WRITERS:
        raise InvalidInputError(f"The format {quote(format)} is none of {', '.join(_WRITERS)}.")
    return _WRITERS[format](result)


def _dumps(value: object) -> bytes:
    # orjson writes an array itself only if it is contiguous.
    return orjson.dumps(value, default=np.ascontiguousarray, option=orjson.OPT_SERIALIZE_NUMPY)


def _json(result: Result) -> bytes:
    return _dumps(result.to_dict())


def _csv(result: Result) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(field.name for field in fields(Edge))
    for edge in result.edges:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for cell in vars(edge).values()
        )
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is better without.
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def _graphml(result: Result) -> bytes:
    import networkx as nx

    file = io.BytesIO()
    nx.write_graphml_xml(result.to_networkx(), file)
    return file.getvalue()


def _mat(result: Result) -> bytes:
    from scipy.io import savemat

    def column(name: str) -> object:
        kind = object if name in ("source", "target") else float
        return np.array([getattr(edge, name) for edge in result.edges], dtype=kind)

    record = result.to_dict()
    details = ("filter_model", "residuals", "fit_test", "provenance")
    variables = {
        "nodes": np.array(result.nodes, dtype=object),
        "filter": result.filter,
        "shift": result.shift,
        "edges": {field.name: column(field.name) for field in fields(Edge)},
        "verdict": result.verdict,
        "reasons": np.array([f"{r.code}: {r.message}" for r in result.reasons], dtype=object),
        "details": _dumps({name: record[name] for name in details}).decode(),
    }
    file = io.BytesIO()
    savemat(file, variables, oned_as="column")
    return file.getvalue()


_WRITERS: dict[str, Callable[[Result], bytes]] = {
    "json": _json,
    "npz": dump_result,
    "mat": _mat,
    "csv": _csv,
    "graphml": _graphml,
}
