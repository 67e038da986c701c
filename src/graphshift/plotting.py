"""A result as a picture: the network, and heat maps of S and H."""

from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

from graphshift.aliases import Array
from graphshift.record import Record

SIZE = (13.0, 7.5)  # Inches: a slide, or the width of a notebook.
POSITIVE, NEGATIVE, NODE = "#b2182b", "#2166ac", "#e8e8e8"  # The ends of the heat maps' scale.
MAX_LABELS = 60  # More would overlap.
MAX_ARROWS = 600  # Each arrow is drawn on its own; past this they are slow and hide each other.
LABEL_LENGTH = 20


def draw(result: Record, figure: Figure) -> Figure:
    figure.set_layout_engine("constrained")
    axes = figure.subplot_mosaic([["network", "S"], ["network", "H"]], width_ratios=[1.7, 1])
    labels = [label[:LABEL_LENGTH] for label in result.nodes[: MAX_LABELS + 1]]
    labels *= len(labels) <= MAX_LABELS
    _network(axes["network"], result, labels)
    _heat_map(axes["S"], result.shift, "Network S", labels)
    _heat_map(axes["H"], result.filter, "Filter H", labels)
    return figure


def _network(axes: Any, result: Record, labels: list[str]) -> None:
    graph = result.to_networkx()
    # Undirected and unweighted: the layout shows what is linked, whatever the signs are.
    places = nx.spring_layout(nx.Graph(graph), k=2 / np.sqrt(len(graph)), weight=None, seed=0)
    size = min(450, 12_000 / len(graph))
    nx.draw_networkx_nodes(
        graph, places, ax=axes, node_size=size, node_color=NODE, edgecolors="k", linewidths=0.5
    )
    largest = max((abs(edge.weight) for edge in result.edges), default=1)
    for is_open in (False, True):
        edges = [edge for edge in result.edges if edge.direction_open == is_open]
        arrows = not is_open and len(edges) <= MAX_ARROWS
        nx.draw_networkx_edges(
            graph,
            places,
            [(edge.source, edge.target) for edge in edges],
            ax=axes,
            width=[(0.4 + 1.4 * abs(e.weight) / largest) * (1 if labels else 0.4) for e in edges],
            edge_color=[POSITIVE if edge.weight > 0 else NEGATIVE for edge in edges],
            style="dashed" if is_open else "solid",
            alpha=0.7,
            arrows=arrows,
            **({"node_size": size, "connectionstyle": "arc3,rad=0.08"} if arrows else {}),
        )
    for node, label in zip(result.nodes, labels, strict=False):
        axes.text(*places[node], label, ha="center", va="center", size=8, parse_math=False)
    axes.set_title(f"{result.verdict.capitalize()}: {len(result.edges):,} edges, cause to effect")
    axes.set_axis_off()


def _heat_map(axes: Any, matrix: Array, title: str, labels: list[str]) -> None:
    largest = abs(matrix).max() or 1
    image = axes.imshow(matrix, cmap="RdBu_r", vmin=-largest, vmax=largest)
    axes.figure.colorbar(image, ax=axes, shrink=0.8)
    axes.set(title=title, xlabel="source", ylabel="target")
    if labels:
        style = {"size": min(8, 190 / len(labels)), "parse_math": False}
        axes.set_xticks(range(len(labels)), labels, rotation=90, **style)
        axes.set_yticks(range(len(labels)), labels, **style)
