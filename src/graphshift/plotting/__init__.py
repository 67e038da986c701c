"""A result as a figure: the network, heat maps of S and H, and the residuals."""

import io
import threading
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from graphshift.errors import InvalidInputError
from graphshift.plotting.charts import heat_map, residual_bars
from graphshift.plotting.lettering import Lettering
from graphshift.plotting.network import network
from graphshift.record import Record

SIZE = (13.0, 7.5)  # Inches: a slide, or the width of a notebook.
SMALLEST = (6.5, 3.0)  # Inches: the text of a page is as wide.
FRAME = (0.3, 1.8)  # Inches around a panel, for the title and the legend.
MARGIN = 0.08  # Inches above and below each part.
DPI, MOST_PIXELS = 300, 6000  # What journals ask for; and along a side, to bound the memory.
DOUBT = "#946200"
_EDITABLE_TEXT = {"svg.fonttype": "none", "pdf.fonttype": 42}  # Journals refuse Type 3 fonts.
_DRAWING = threading.Lock()  # Matplotlib's settings and its fonts are shared by all threads.

Panel = Literal["overview", "network", "shift", "filter", "residuals"]


@dataclass(frozen=True)
class View:
    """What a figure shows."""

    panel: Panel = "overview"
    title: str = ""
    node: str | None = None
    """Only this node with its causes and effects; in a heat map, its row and column are marked."""
    top: int | None = None
    """The edges down to this rank, in place of the listed ones."""


def draw(result: Record, figure: Figure, view: View | None = None) -> Figure:
    """An overview fills the figure. A single panel resizes it, so that its labels have room."""
    view = view or View()
    if view.node is not None and view.node not in result.nodes:
        raise InvalidInputError(f"figure: no node is labelled {view.node[:80]!r}.")
    letters = Lettering([view.title, *result.nodes, *result.residuals.labels])
    figure.set_layout_engine(layout := ConstrainedLayoutEngine(h_pad=MARGIN))
    effects = "One step in time" if result.experiments == ("series",) else "Total effects"
    matrices = {
        "shift": (result.shift, "Direct effects, S"),
        "filter": (result.filter, f"{effects}, H"),
    }
    if view.panel == "overview":
        width, height = figure.get_size_inches() - FRAME
        mosaic = [["network", name] for name in matrices]
        axes = figure.subplot_mosaic(mosaic, width_ratios=[2, 1])  # type: ignore[arg-type]
        network(axes["network"], result, view.top, view.node, letters, (width / 2, height))
        for name, (matrix, title) in matrices.items():
            heat_map(axes[name], matrix, title, result.nodes, view.node, letters, height / 2)
    else:
        panel = figure.subplots()
        if view.panel == "network":
            size = network(panel, result, view.top, view.node, letters)
        elif view.panel == "residuals":
            size = residual_bars(panel, result.residuals, letters)
        else:
            size = heat_map(panel, *matrices[view.panel], result.nodes, view.node, letters)
        figure.set_size_inches(tuple(np.maximum(size + FRAME, SMALLEST)))
    if view.title:
        figure.suptitle(letters(view.title, 60), size=12, **letters.style)
    remarks = letters.remarks
    if result.verdict == "doubtful":
        doubts = ", ".join(reason.code.replace("_", " ") for reason in result.reasons)
        remarks = [f"Doubtful result: {doubts}", *remarks]
    if remarks:
        text = "\n".join(letters(remark, 85) for remark in remarks)
        figure.supxlabel(text, size=9, color=DOUBT, **letters.style)
    layout.execute(figure)
    if view.panel in ("overview", "network"):  # With a fixed aspect, the titles would get no room.
        figure.set_layout_engine("none")
        figure.axes[0].set_aspect("equal")
    return figure


def picture(result: Record, format: str, view: View | None = None) -> bytes:
    """The figure as a file: png, svg or pdf."""
    file = io.BytesIO()
    with _DRAWING, rc_context(_EDITABLE_TEXT):  # type: ignore[arg-type]
        figure = draw(result, Figure(SIZE), view)
        dpi = min(DPI, MOST_PIXELS / max(figure.get_size_inches()))
        figure.savefig(file, format=format, dpi=dpi)
    return file.getvalue()
