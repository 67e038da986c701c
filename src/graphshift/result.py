"""The answer to a job."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.estimate import FilterModel, FitTest, Reason

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Edge:
    """The influence of `source` on `target`; its weight is `shift[target][source]`."""

    source: str
    target: str
    weight: float
    std_error: float | None = None
    q_value: float | None = None
    direction_open: bool = False
    """The two nodes are linked, but the data do not say which drives the other."""


@dataclass(frozen=True)
class Residuals:
    """Relative misfits, in the Frobenius norm."""

    covariance: tuple[float, ...]
    """Of each process's output covariance."""
    commutator: float
    """|HS - SH| / (|H| |S|)."""
    stiefel: float | None
    """The disagreement between the processes about H, where H came from covariances."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The filter H, the network S, and how far to trust them."""

    nodes: tuple[str, ...]
    filter: Array
    shift: Array
    edges: tuple[Edge, ...]
    filter_model: FilterModel
    residuals: Residuals
    fit_test: FitTest | None
    verdict: Literal["reliable", "doubtful"]
    reasons: tuple[Reason, ...]
    provenance: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """The fields of the JSON result, with the two matrices still as arrays."""
        return vars(self) | {
            "edges": [dict(vars(edge)) for edge in self.edges],
            "filter_model": dict(vars(self.filter_model)),
            "residuals": dict(vars(self.residuals)),
            "fit_test": self.fit_test and dict(vars(self.fit_test)),
            "reasons": [dict(vars(reason)) for reason in self.reasons],
        }

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "Result":
        """The inverse of `to_dict`; it also takes the parsed JSON result."""
        model, residuals = record["filter_model"], record["residuals"]
        return cls(
            nodes=tuple(record["nodes"]),
            filter=np.asarray(record["filter"], dtype=float),
            shift=np.asarray(record["shift"], dtype=float),
            edges=tuple(Edge(**edge) for edge in record["edges"]),
            filter_model=FilterModel(**model | {"coefficients": tuple(model["coefficients"])}),
            residuals=Residuals(**residuals | {"covariance": tuple(residuals["covariance"])}),
            fit_test=record["fit_test"] and FitTest(**record["fit_test"]),
            verdict=record["verdict"],
            reasons=tuple(Reason(**reason) for reason in record["reasons"]),
            provenance=record["provenance"],
        )

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph` of all the nodes, whose edges point from cause to effect."""
        import networkx as nx

        graph = nx.DiGraph(verdict=self.verdict)
        graph.add_nodes_from(self.nodes)
        for edge in self.edges:
            data = {name: value for name, value in vars(edge).items() if value is not None}
            graph.add_edge(data.pop("source"), data.pop("target"), **data)
        return graph

    def to_pandas(self, table: Literal["edges", "shift", "filter"] = "edges") -> Any:
        """A frame of the edges; or of S or H, with a row for each target."""
        import pandas as pd

        if table == "edges":
            columns = [field.name for field in fields(Edge)]
            frame = pd.DataFrame(map(vars, self.edges), columns=columns)
            return frame.astype({"weight": float, "std_error": float, "q_value": float})
        if table not in ("shift", "filter"):
            raise InvalidInputError(f"The table {table!r} is none of edges, shift and filter.")
        targets, sources = (pd.Index(self.nodes, name=name) for name in ("target", "source"))
        return pd.DataFrame(getattr(self, table), index=targets, columns=sources)

    def plot(self) -> "Figure":
        """A Matplotlib figure of the network, S and H."""
        from matplotlib import pyplot

        from graphshift.plotting import SIZE, draw

        return draw(self, pyplot.figure(figsize=SIZE))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file in the format of its suffix: json, npz, mat, csv, graphml, png, svg, pdf."""
        from graphshift.io.exports import export, format_of

        Path(path).expanduser().write_bytes(export(self, format_of(path)))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Result":
        """A result that was saved, or fetched from the service, as npz or JSON."""
        from graphshift.io.exports import read_result

        return read_result(path)

    def summary(self, edges: int = 10) -> str:
        """The verdict, its reasons, the repairs to the input and the strongest edges."""
        from graphshift.display import text_summary

        return text_summary(self, edges)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from graphshift.display import html_summary

        return html_summary(self)
