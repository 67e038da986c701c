"""Problems with a known answer, and scores against that answer."""

from graphshift.simulate.graphs import GRAPHS, random_graph
from graphshift.simulate.scores import edge_f1, filter_error, shift_error
from graphshift.simulate.signals import Simulation, diffuse, random_filter, simulate

__all__ = [
    "GRAPHS",
    "Simulation",
    "diffuse",
    "edge_f1",
    "filter_error",
    "random_filter",
    "random_graph",
    "shift_error",
    "simulate",
]
