"""The answer to a job, with all that a user does with it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from graphshift.comparison import Comparison, compare
from graphshift.display import html_summary, text_summary
from graphshift.planning.targets import Target, next_targets
from graphshift.prediction import Change, predict
from graphshift.record import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from graphshift.plotting import Panel


class Result(Record):
    """The filter H, the network S, and how far to trust them."""

    def predict(self, moves: Mapping[str, float]) -> dict[str, Change]:
        """The change in every node, with a 95% interval, if these nodes are moved by so much."""
        return predict(self, moves)

    def next_targets(self) -> tuple[Target, ...]:
        """The nodes, ranked by how many open edges perturbing each would settle."""
        return next_targets(self)

    def compare(self, other: Record | Iterable[tuple[str, str]]) -> Comparison:
        """Which edges of another result, or known pairs (source, target), were found or missed."""
        return compare(self, other)

    def plot(self, panel: "Panel" = "overview", node: str | None = None) -> "Figure":
        """A Matplotlib figure of the network, S and H, or of one of them; or of one `node`."""
        from matplotlib import pyplot

        from graphshift.plotting import SIZE, View, draw

        return draw(self, pyplot.figure(figsize=SIZE), View(panel, node=node))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file in the format of its suffix: json, npz, mat, csv, graphml, png, svg, pdf."""
        from graphshift.io.exports import export, format_of

        Path(path).expanduser().write_bytes(export(self, format_of(path)))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A result that was saved, or fetched from the service, as npz or JSON."""
        from graphshift.io.results import read_result

        return read_result(path, cls)

    def summary(self, edges: int = 10) -> str:
        """How the data were read, the verdict, its reasons, the repairs and the strongest edges."""
        return text_summary(self, edges)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return html_summary(self)
