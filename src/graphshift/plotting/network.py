"""The network as boxes and arrows, or one node between its causes and its effects."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from graphshift.aliases import Array
from graphshift.plotting.charts import CHOSEN, GREY, NEGATIVE, POSITIVE
from graphshift.plotting.layout import around, spread
from graphshift.plotting.lettering import POINTS, Lettering
from graphshift.ranking import RankedEdge, top_edges
from graphshift.record import Record

FONT_SIZE, PADDING = 9.0, 0.35  # In points, and around a label in units of that size.
MAX_LABELS = 200  # More nodes are dots: their figure would be a poster.
ARROWS_A_NODE, ARROWS = 3, (300, 1500)  # At most, within these bounds: more are a blot, and slow.
DOTS_INCHES = (10.0, 7.0)  # The most that a network of dots takes: a page on its side.
FAINT = 0.3  # The opacity of a candidate.
BEND = 0.12  # Of two arrows that join the same nodes.


def network(
    axes: Any,
    result: Record,
    top: int | None,
    chosen: str | None,
    letters: Lettering,
    room: tuple[float, float] | None = None,
) -> Array:
    """Draw it, shrunk to `room` if that is given, and return the inches that it takes.

    The arrows meet their boxes once the axes have an equal aspect.
    """
    nodes, edges = list(result.nodes), top_edges(result, top)
    if chosen is not None:
        edges = [edge for edge in edges if chosen in (edge.source, edge.target)]
        sides = {e.target: 1 for e in edges} | {e.source: -1 for e in edges} | {chosen: 0}
        nodes = list(sides)
    title = _title(edges, len(nodes), chosen, fits=not result.fit_test or result.fit_test.passed)
    most = np.clip(ARROWS_A_NODE * len(nodes), *ARROWS)
    if len(edges) > most:
        edges = sorted(edges, key=lambda edge: -abs(edge.weight))[:most]
        title += f"; the {most:,} strongest arrows are drawn"
    axes.set_title(letters(title, 88), size=10, **letters.style)
    at = {label: k for k, label in enumerate(nodes)}
    links = [(at[edge.source], at[edge.target]) for edge in edges]
    labels = list(map(letters, nodes)) if len(nodes) <= MAX_LABELS else []
    boxes = np.full((len(nodes), 2), FONT_SIZE)
    if labels:
        boxes = letters.extents(labels, FONT_SIZE) + 2 * PADDING * FONT_SIZE
    places = spread(boxes, links) if chosen is None else around(boxes, list(sides.values()))
    margin = boxes / 2 + FONT_SIZE
    low, high = (places - margin).min(axis=0), (places + margin).max(axis=0)
    inches = (high - low) / POINTS
    room = room or (None if labels else DOTS_INCHES)
    zoom = min(1.0, *(room / inches)) if room else 1.0
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()

    for node, label, place in zip(nodes, labels, places, strict=False):
        fill = CHOSEN if node == chosen else "white"
        box = {"boxstyle": f"round,pad={PADDING}", "fc": fill, "ec": GREY, "lw": 0.7 * zoom}
        style = {"ha": "center", "va": "center", "size": FONT_SIZE * zoom, "bbox": box}
        axes.text(*place, label, in_layout=False, **style, **letters.style)
    if not labels:
        axes.scatter(*places.T, s=6, color=GREY, zorder=3)
    _arrows(axes, edges, links, places, boxes * zoom, zoom)
    if edges:
        _legend(axes, edges)
    return np.asarray(inches * zoom)


def _arrows(
    axes: Any,
    edges: list[RankedEdge],
    links: list[tuple[int, int]],
    places: Array,
    boxes: Array,
    zoom: float,
) -> None:
    largest = max((abs(edge.weight) for edge in edges), default=0) or 1
    weights = {link: edge.weight for link, edge in zip(links, edges, strict=True)}
    for edge, (a, b) in zip(edges, links, strict=True):
        twin = weights.get((b, a))
        if edge.direction_open and twin == edge.weight and a > b:
            continue
        step, bend = places[b] - places[a], BEND * (twin not in (None, edge.weight))
        way = np.abs(step) + np.finfo(float).eps
        rims = (boxes[[a, b]] / 2 / way).min(axis=1) * np.hypot(*way) + zoom
        arrow = FancyArrowPatch(
            places[a],
            places[b],
            arrowstyle="-" if edge.direction_open else "-|>",
            connectionstyle=f"arc3,rad={bend}",
            capstyle="butt",
            mutation_scale=10 * zoom,
            shrinkA=rims[0],
            shrinkB=rims[1],
            linewidth=zoom * (0.6 + 1.6 * abs(edge.weight) / largest),
            color=(NEGATIVE if edge.weight < 0 else POSITIVE, 1 if edge.listed else FAINT),
            linestyle="dashed" if edge.direction_open else "solid",
        )
        axes.add_artist(arrow).set_in_layout(False)
        if edge.lag not in (None, 1):  # One step is the usual delay.
            place = places[a] + step / 2 + bend / 2 * step[::-1] * (1, -1)  # The arc's middle.
            box = {"boxstyle": "circle,pad=0.1", "fc": "white", "lw": 0}
            axes.text(*place, edge.lag, ha="center", va="center", size=7 * zoom, bbox=box)


def _title(edges: list[RankedEdge], nodes: int, chosen: str | None, fits: bool) -> str:
    links = {edge.rank: edge.confidence for edge in edges}
    subject = f"Causes and effects of {chosen}" if chosen else f"{nodes:,} nodes"
    title = f"{subject}: {len(links):,} edge{'s' * (len(links) != 1)}"
    if not links or None in links.values():
        return title
    false = round(sum(1 - (own or 0) for own in links.values()), 1)
    title += f", {false or 'under 0.1'} expected to be false"
    return title if fits else f"{title} if the model held"


def _legend(axes: Any, edges: list[RankedEdge]) -> None:
    keys: list[tuple[str, bool, dict[str, Any]]] = [
        ("positive weight", any(e.weight >= 0 for e in edges), {"color": POSITIVE}),
        ("negative weight", any(e.weight < 0 for e in edges), {"color": NEGATIVE}),
        ("direction open", any(e.direction_open for e in edges), {"color": GREY, "ls": "dashed"}),
        ("candidate", not all(e.listed for e in edges), {"color": POSITIVE, "alpha": FAINT}),
    ]
    about = "Thicker is stronger."
    if not all(edge.direction_open for edge in edges):
        about = f"Arrows point from cause to effect. {about}"
    if any(edge.lag not in (None, 1) for edge in edges):
        about += "\nA number is the delay in steps, where that is not 1."
    axes.legend(
        handles=[Line2D([], [], label=name, **style) for name, shown, style in keys if shown],
        title=about,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=len(keys),
        frameon=False,
        fontsize=8,
        title_fontsize=8,
    )
