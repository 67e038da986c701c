"""The graphs that the table is measured on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphshift.aliases import Array
from graphshift.io import read_graph
from graphshift.simulate import random_graph

KINDS = ("erdos_renyi", "scale_free", "ring", "dag", "disconnected", "no_mutual")
NODES, DENSITY = 32, 0.1
MAX_NODES = 100
WIDE = 1e4  # A graph whose weights span more than this is reported apart.


@dataclass(frozen=True, eq=False)
class Graph:
    """A graph from a file, or a kind of graph that is drawn anew for each run."""

    name: str
    kind: str | None = None
    weighted: bool = False
    shift: Array | None = None

    @property
    def nodes(self) -> int:
        return NODES if self.shift is None else len(self.shift)

    @property
    def wide(self) -> bool:
        sizes = [1] if self.shift is None else np.abs(self.shift[self.shift != 0])
        return max(sizes) > WIDE * min(sizes)

    def draw(self, rng: np.random.Generator) -> Array:
        if self.shift is not None:
            return self.shift
        return random_graph(self.kind, NODES, DENSITY, weighted=self.weighted, seed=rng)


def all_graphs(folder: Path | None) -> list[Graph]:
    """Each kind, weighted and not, and each edge list in `folder` with a mean weight of 1."""
    graphs = [Graph(kind + "_weighted" * own, kind, own) for kind in KINDS for own in (False, True)]
    for path in sorted(folder.glob("*.csv")) if folder else ():
        shift = read_graph(path)[1]
        if len(shift) <= MAX_NODES:
            graphs.append(Graph(path.stem, shift=shift / np.abs(shift[shift != 0]).mean()))
    return graphs
