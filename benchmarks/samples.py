"""Accuracy and speed under independent inputs: one table, or many conditions.

python -m benchmarks.samples [--runs 5] [--seed 100] [--only Gaussian]
"""

import argparse
import time

import numpy as np

import graphshift
from benchmarks.experiments import draws
from benchmarks.harness import print_table
from graphshift.simulate import edge_f1, random_graph

DEGREE = 2
CASES = {
    "Uniform": (20, "dag", {"law": "uniform"}),
    "Skewed": (20, "dag", {"law": "skewed"}),
    "Uniform, 100 nodes": (100, "dag", {"law": "uniform"}),
    "Skewed, 100 nodes": (100, "dag", {"law": "skewed"}),
    "Uniform, cycles, 30% noise": (20, "erdos_renyi", {"law": "uniform", "noise": 0.3}),
    "Skewed, cycles, 30% noise": (20, "erdos_renyi", {"law": "skewed", "noise": 0.3}),
    "Heavy tails, cycles, 30% noise": (20, "erdos_renyi", {"law": "heavy", "noise": 0.3}),
    "Skewed, a hidden cause": (20, "erdos_renyi", {"law": "skewed", "reached": 6}),
    "Skewed, 20% gaps": (20, "dag", {"law": "skewed", "samples": 2000, "gaps": 0.2}),
    "Gaussian": (20, "dag", {"law": "gaussian"}),
    "Gaussian, 100 nodes": (100, "dag", {"law": "gaussian"}),
}


def scored(nodes: int, kind: str, design: dict, seed: int) -> list[float]:
    """F1 of the edges and of the links, the arrows claimed, the wrong ones, and the CPU time."""
    rng = np.random.default_rng(seed)
    shift = random_graph(kind, nodes, DEGREE / nodes, weighted=True, signed=True, seed=rng)
    trial = draws.table(rng, shift, **design)
    started = time.process_time()
    result = graphshift.infer(**trial.arguments())
    seconds = time.process_time() - started
    found, true = result.shift != 0, shift != 0
    arrows = [(int(e.target), int(e.source)) for e in result.edges if not e.direction_open]
    wrong = sum(not true[arrow] for arrow in arrows)
    return [
        edge_f1(found, true),
        edge_f1(found | found.T, true | true.T),
        len(arrows),
        wrong,
        seconds,
    ]


def row(name: str, seeds: range) -> list[str]:
    runs = np.array([scored(*CASES[name], seed) for seed in seeds])
    (edges, links, _, _, seconds), (arrows, wrong) = np.median(runs, axis=0), runs.sum(axis=0)[2:4]
    return [
        name,
        f"{edges:.2f}",
        f"{links:.2f}",
        f"{wrong:.0f} of {arrows:.0f}",
        f"{seconds:.1f} s",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--only", default="", help="A part of the names of the rows to run.")
    asked = parser.parse_args()
    seeds = range(asked.seed, asked.seed + asked.runs)
    rows = (row(name, seeds) for name in CASES if asked.only in name)
    print_table(["Inputs", "Median F1", "Of links", "Wrong arrows", "Time"], rows)


if __name__ == "__main__":
    main()
