"""Redraw the paper's three panels, with two_step and joint side by side.

python -m benchmarks.paper_figure [GRAPH.csv] --out figure.png
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from benchmarks.harness import print_table
from graphshift import infer
from graphshift.aliases import Array
from graphshift.errors import GraphshiftError
from graphshift.io import read_graph
from graphshift.simulate import random_graph, shift_error, simulate
from graphshift.simulate.signals import FilterKind

METHODS = ("two_step", "joint")
PROCESSES = (2, 3, 5, 10)  # One process cannot determine a directed filter.
DENSITIES = (0.1, 0.2, 0.3)
PAPER_EPSILON = 1e-3
SMALLEST_SHOWN = 1e-9  # Below this, an error is round-off.


@dataclass(frozen=True)
class Curve:
    """One method's errors, by number of processes and by run. A refusal is NaN."""

    method: str
    label: str
    errors: Array

    @property
    def medians(self) -> Array:
        """A refusal counts as an error of 1, like a graph without edges."""
        return np.median(np.nan_to_num(self.errors, nan=1.0), axis=1)


def recover(
    method: str, shift: Array, kind: FilterKind, count: int, samples: int | None, seed: int
) -> Array | None:
    """One run, or None if it is refused. two_step solves the paper's program exactly."""
    processes = simulate(shift, kind, count, samples, observations=False, seed=seed).processes
    paper = {"scale": "first_column", "epsilon": None if samples else PAPER_EPSILON}
    try:
        return infer(processes, method=method, **(paper if method == "two_step" else {})).shift
    except GraphshiftError:
        return None


def curves(
    label: str, graphs: list[Array], kind: FilterKind, samples: int | None
) -> Iterator[Curve]:
    for method in METHODS:
        errors = np.full((len(PROCESSES), len(graphs)), np.nan)
        for row, run in np.ndindex(errors.shape):
            found = recover(method, graphs[run], kind, PROCESSES[row], samples, seed=run)
            if found is not None:
                errors[row, run] = shift_error(found, graphs[run])
        yield Curve(method, label, errors)


def random_graph_curves(runs: int) -> list[Curve]:
    """Panel (a)."""
    drawn = []
    for density in DENSITIES:
        graphs = [random_graph("erdos_renyi", 20, density, seed=run) for run in range(runs)]
        drawn += curves(f"p = {density}", graphs, "fir", None)
    return drawn


def filter_curves(shift: Array, runs: int) -> list[Curve]:
    """Panel (b)."""
    kinds: tuple[FilterKind, ...] = ("fir", "iir")
    return [curve for kind in kinds for curve in curves(kind.upper(), [shift] * runs, kind, 10**6)]


def draw_curves(panel: SubFigure, title: str, drawn: list[Curve]) -> None:
    panel.suptitle(title)
    sides = panel.subplots(1, len(METHODS), sharey=True)
    for axes, method in zip(sides, METHODS, strict=True):
        own = (curve for curve in drawn if curve.method == method)
        for curve, marker in zip(own, "os^", strict=False):
            shown = curve.medians.clip(SMALLEST_SHOWN)
            axes.semilogy(PROCESSES, shown, marker=marker, label=curve.label)
        axes.set(title=method, xlabel="Processes M", xticks=PROCESSES)
        axes.grid(alpha=0.3)
        if any(c.method == method and c.medians.min() < SMALLEST_SHOWN for c in drawn):
            axes.text(0.5, 0.1, "Round-off is drawn at 1e-9", ha="center", transform=axes.transAxes)
    sides[0].set_ylabel("Median error of S")
    sides[-1].legend()


def draw_shifts(panel: SubFigure, title: str, truth: Array) -> None:
    """Panel (c). Each answer is scaled to fit the truth, as it is for its error."""

    def show(axes: Axes, name: str, shift: Array) -> None:
        top = np.abs(truth).max()
        colours = (
            {"cmap": "RdBu", "vmin": -top} if truth.min() < 0 else {"cmap": "Blues", "vmin": 0}
        )
        axes.imshow(shift, vmax=top, **colours)
        axes.set(title=name, xlabel="Source", ylabel="Target")

    panel.suptitle(title)
    first, *others = panel.subplots(1, 1 + len(METHODS))
    show(first, "True", truth)
    for axes, method in zip(others, METHODS, strict=True):
        found = recover(method, truth, "fir", 5, 10**4, seed=0)
        if found is None or not found.any():
            show(axes, f"{method}: no answer", np.zeros_like(truth))
        else:
            scaled = found * np.vdot(found, truth) / np.vdot(found, found)
            show(axes, f"{method}: error {shift_error(found, truth):.2g}", scaled)
    panel.colorbar(first.images[0], ax=[first, *others], shrink=0.8, label="Weight")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graph", nargs="?", type=Path, help="edges as CSV; else a random graph")
    parser.add_argument("--out", type=Path, default=Path("paper_figure.png"))
    parser.add_argument("--runs", type=int, default=10, help="runs for each point")
    options = parser.parse_args(arguments)
    figure = Figure(figsize=(12, 8), layout="constrained")
    if options.runs < 1:
        parser.error("--runs must be at least 1.")
    formats = figure.canvas.get_supported_filetypes()
    if not options.out.parent.is_dir() or options.out.suffix[1:].lower() not in formats:
        parser.error("--out must be a picture, such as figure.png, in a folder that exists.")
    try:
        shift = (
            read_graph(options.graph)[1] if options.graph else random_graph(nodes=32, density=0.12)
        )
    except GraphshiftError as error:
        parser.error(error.detail)
    name = f"{options.graph.stem if options.graph else 'Erdos-Renyi'}, N = {len(shift)}"
    name = name.replace("$", r"\$")

    panels = {"a": random_graph_curves(options.runs), "b": filter_curves(shift, options.runs)}
    top, bottom = figure.subfigures(2, 1)
    left, right = top.subfigures(1, 2)
    draw_curves(left, "(a) Erdos-Renyi, N = 20, FIR, exact covariances", panels["a"])
    draw_curves(right, f"(b) {name}, P = 1,000,000", panels["b"])
    draw_shifts(bottom, f"(c) {name}, FIR, M = 5, P = 10,000", shift)
    figure.savefig(options.out, dpi=100)
    print_table(
        ["Panel", "Curve", "Method", *(f"M = {count}" for count in PROCESSES), "Refused"],
        (
            [panel, c.label, c.method, *(f"{e:.2g}" for e in c.medians), np.isnan(c.errors).sum()]
            for panel, drawn in panels.items()
            for c in drawn
        ),
    )


if __name__ == "__main__":
    main()
