"""The fields of a result, and their plain forms: a dict, a frame and a graph."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, Self

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.estimate import FilterModel, FitTest, HeldOut, Reason

MATRICES = ("filter", "shift", "confidence", "score", "weight", "std_error", "steady_shift")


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
    confidence: float | None = None
    """The chance that this direct edge exists."""
    lag: int | None = None
    """In a series: its strongest delay in steps, 0 for the same step."""


@dataclass(frozen=True)
class Residuals:
    """Relative misfits, in the Frobenius norm."""

    covariance: tuple[float, ...]
    """Of each process's output covariance."""
    commutator: float
    """|HS - SH| / (|H| |S|)."""
    stiefel: float | None
    """The disagreement between the processes about H, where H came from covariances."""
    labels: tuple[str, ...] = ()
    """Of the processes that `covariance` runs over."""


@dataclass(frozen=True)
class Difference:
    """An edge whose weight is not the same in every group."""

    source: str
    target: str
    weights: dict[str, float]
    """By group."""
    q_value: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Record:
    """The filter H, the network S, and how far to trust them. Matrices are [target][source]."""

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
    confidence: Array | None = None
    """The chance that each direct edge exists, listed or not."""
    score: Array | None = None
    """The log-odds of that chance."""
    weight: Array | None = None
    """The weight that each pair has if it is an edge."""
    std_error: Array | None = None
    """Of `weight`; NaN where it is unknown."""
    steady_shift: Array | None = None
    """In a series: S summed over all delays."""
    notes: tuple[Reason, ...] = ()
    """What was modelled beside the network, such as a season or a hidden cause."""
    held_out: HeldOut | None = None
    experiments: tuple[str, ...] = ()
    reading: str = ""
    """How a table was read."""
    usability: str = ""
    """Of a doubtful result: how much of it can be used."""
    groups: dict[str, Self] = field(default_factory=dict)
    """With the option `by`: the result of each group."""
    differences: tuple[Difference, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields of the JSON result, with the matrices still as arrays."""
        return vars(self) | {
            "edges": [dict(vars(edge)) for edge in self.edges],
            "filter_model": dict(vars(self.filter_model)),
            "residuals": dict(vars(self.residuals)),
            "fit_test": self.fit_test and dict(vars(self.fit_test)),
            "reasons": [dict(vars(reason)) for reason in self.reasons],
            "notes": [dict(vars(note)) for note in self.notes],
            "held_out": self.held_out and dict(vars(self.held_out)),
            "groups": {label: group.to_dict() for label, group in self.groups.items()},
            "differences": [asdict(difference) for difference in self.differences],
        }

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        """The inverse of `to_dict`; it also takes the parsed JSON result of any release."""

        def build(kind: type, values: dict[str, Any]) -> Any:
            return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in values.items()})

        given = {f.name: record[f.name] for f in fields(cls) if record.get(f.name) is not None}
        for name, value in given.items():
            if name in MATRICES:
                given[name] = np.asarray(value, dtype=float)
            elif name == "groups":
                given[name] = {label: cls.from_dict(group) for label, group in value.items()}
            elif name in _PARTS and isinstance(value, dict):
                given[name] = build(_PARTS[name], value)
            elif name in _PARTS:
                given[name] = [build(_PARTS[name], part) for part in value]
        result: Self = build(cls, {"fit_test": None} | given)
        return result

    def candidates(self) -> dict[str, Any]:
        """Columns for every pair that may be an edge, by falling confidence."""
        if self.score is None or self.confidence is None:
            raise InvalidInputError(
                "This result has no confidence, and so no candidates. Run it with method joint."
            )
        targets, sources = np.nonzero(~np.eye(len(self.nodes), dtype=bool))
        order = np.argsort(-self.score[targets, sources], kind="stable")
        at, labels = (targets[order], sources[order]), np.array(self.nodes, dtype=object)
        values = {name: getattr(self, name) for name in ("confidence", "score", "weight")}
        values |= {"std_error": self.std_error, "listed": self.shift != 0}
        ends = {"source": labels[at[1]], "target": labels[at[0]]}
        return ends | {name: matrix[at] for name, matrix in values.items()}

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph` of all the nodes, whose edges point from cause to effect."""
        import networkx as nx

        graph = nx.DiGraph(verdict=self.verdict)
        graph.add_nodes_from(self.nodes)
        for edge in self.edges:
            data = {name: value for name, value in vars(edge).items() if value is not None}
            graph.add_edge(data.pop("source"), data.pop("target"), **data)
        return graph

    def to_pandas(self, table: str = "edges") -> Any:
        """A frame of the edges or the candidates; or of a matrix, with a row for each target."""
        import pandas as pd

        if table == "edges":
            frame = pd.DataFrame(map(vars, self.edges), columns=[f.name for f in fields(Edge)])
            numbers = dict.fromkeys(("weight", "std_error", "q_value", "confidence"), float)
            return frame.astype(numbers | {"lag": "Int64"})
        if table == "candidates":
            return pd.DataFrame(self.candidates())
        held = [name for name in MATRICES if getattr(self, name) is not None]
        if table not in held:
            raise InvalidInputError(
                f"The table {table!r} is none of edges, candidates, {', '.join(held)}."
            )
        targets, sources = (pd.Index(self.nodes, name=name) for name in ("target", "source"))
        return pd.DataFrame(getattr(self, table), index=targets, columns=sources)


_PARTS: dict[str, type] = {
    "edges": Edge,
    "filter_model": FilterModel,
    "residuals": Residuals,
    "fit_test": FitTest,
    "reasons": Reason,
    "notes": Reason,
    "held_out": HeldOut,
    "differences": Difference,
}
