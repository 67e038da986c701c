"""A result as a file that another tool opens. Edges point from cause to effect."""

import csv
import io
import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path

import numpy as np
import orjson

from graphshift.errors import InvalidInputError
from graphshift.io.labels import FORMULA_STARTS
from graphshift.io.messages import quote
from graphshift.io.results import dump_result
from graphshift.io.source import file_name
from graphshift.record import MATRICES, Edge, Record

MEDIA_TYPES = {
    "json": "application/json",
    "npz": "application/octet-stream",
    "mat": "application/x-matlab-data",
    "csv": "text/csv; charset=utf-8",
    "candidates": "text/csv; charset=utf-8",
    "graphml": "application/graphml+xml",
}
PICTURES = ("png", "svg", "pdf")
FORMATS = (*MEDIA_TYPES, *PICTURES)


def export(result: Record, format: str) -> bytes:
    """The result in one of `FORMATS`."""
    if format not in FORMATS:
        raise InvalidInputError(f"The format {quote(format)} is none of {', '.join(FORMATS)}.")
    return _picture(result, format) if format in PICTURES else _WRITERS[format](result)


def format_of(path: str | os.PathLike[str]) -> str:
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise InvalidInputError(
            f"{file_name(path)}: end the name in one of .{', .'.join(FORMATS)}."
        )
    return format


def as_text_cell(label: str) -> str:
    """After an apostrophe, a spreadsheet does not run a label as a formula."""
    return f"'{label}" if label.startswith(FORMULA_STARTS) else label


def _picture(result: Record, format: str) -> bytes:
    from graphshift.plotting import picture

    return picture(result, format)


def _dumps(value: object) -> bytes:
    # orjson writes an array itself only if it is contiguous.
    return orjson.dumps(value, default=np.ascontiguousarray, option=orjson.OPT_SERIALIZE_NUMPY)


def _json(result: Record) -> bytes:
    return _dumps(result.to_dict())


def _edges(result: Record) -> bytes:
    return as_csv([field.name for field in fields(Edge)], (vars(e).values() for e in result.edges))


def _candidates(result: Record) -> bytes:
    columns = result.candidates()
    return as_csv(columns, zip(*(column.tolist() for column in columns.values()), strict=True))


def as_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """A table that a spreadsheet opens with every label as text."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([as_text_cell(c) if isinstance(c, str) else c for c in row] for row in rows)
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is better without.
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def _graphml(result: Record) -> bytes:
    import networkx as nx

    file = io.BytesIO()
    nx.write_graphml_xml(result.to_networkx(), file)
    return file.getvalue()


def _mat(result: Record) -> bytes:
    from scipy.io import savemat

    def column(name: str) -> object:
        kind = object if name in ("source", "target") else float
        return np.array([getattr(edge, name) for edge in result.edges], dtype=kind)

    record = result.to_dict()
    details = ("filter_model", "residuals", "fit_test", "provenance", "notes", "held_out")
    variables = {
        "nodes": np.array(result.nodes, dtype=object),
        **{name: record[name] for name in MATRICES if record[name] is not None},
        "edges": {field.name: column(field.name) for field in fields(Edge)},
        "verdict": result.verdict,
        "reasons": np.array([f"{r.code}: {r.message}" for r in result.reasons], dtype=object),
        "details": _dumps({name: record[name] for name in details}).decode(),
    }
    file = io.BytesIO()
    savemat(file, variables, oned_as="column")
    return file.getvalue()


_WRITERS: dict[str, Callable[[Record], bytes]] = {
    "json": _json,
    "npz": dump_result,
    "mat": _mat,
    "csv": _edges,
    "candidates": _candidates,
    "graphml": _graphml,
}
