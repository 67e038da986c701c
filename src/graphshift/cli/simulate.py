"""`graphshift simulate`: a problem with a known answer, as files."""

import shlex
from pathlib import Path
from typing import Any, get_args

import click
import numpy as np

from graphshift import limits
from graphshift.cli.flags import flag
from graphshift.errors import InvalidInputError
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.io import read_graph
from graphshift.io.folders import write_experiment
from graphshift.simulate import GRAPHS, random_graph
from graphshift.simulate.signals import FilterKind
from graphshift.simulate.trials import Design

DENSITY, MEAN_DEGREE = 0.1, 5  # The paper's density, until it would make a large graph dense.


def _count(name: str, default: int, least: int, most: int | None, help: str) -> click.Option:
    return flag(name, type=click.IntRange(least, most), default=default, help=help)


_FOLDER = click.Path(file_okay=False, path_type=Path)
_PARAMETERS: list[click.Parameter] = [
    flag("out", "-o", type=_FOLDER, required=True, help="A new or empty folder."),
    flag(
        "experiment",
        type=click.Choice(list(EXPERIMENTS)),
        default="known",
        help="What is measured: outputs with known input covariances, inputs paired with "
        "outputs, outputs of independent or of white inputs, a time series, or H itself.",
    ),
    flag(
        "graph",
        default="erdos_renyi",
        metavar="KIND|FILE",
        help=f"{', '.join(GRAPHS)}; or a CSV file of source, target and weight.",
    ),
    _count("nodes", 20, 2, limits.MAX_NODES, "Of a generated graph."),
    flag(
        "density",
        type=click.FloatRange(0, 1, min_open=True),
        help="The share of pairs that are edges.  [default: 0.1, and 5 / nodes at most]",
    ),
    flag("weighted", is_flag=True, help="Draw weights from 0.5 to 1.5."),
    flag(
        "filter",
        type=click.Choice(get_args(FilterKind)),
        default=Design.kind,
        help="H is a polynomial of S, (I + hS)^-1 or exp(-hS).",
    ),
    _count("order", Design.order, 1, limits.MAX_ORDER, "Of the polynomial."),
    _count("processes", Design.processes, 1, limits.MAX_PROCESSES, "Of known, independent."),
    _count("samples", Design.samples, 2, None, "In each process or series."),
    flag(
        "noise",
        type=click.FloatRange(0, 100),
        default=Design.noise,
        help="Sensor noise, as a fraction of the signal's amplitude.",
    ),
    _count("seed", 0, 0, None, "Of every random choice."),
]


@click.command(params=_PARAMETERS)
def simulate(
    out: Path,
    experiment: str,
    graph: str,
    nodes: int,
    density: float | None,
    weighted: bool,
    filter: Any,
    seed: int,
    **design: Any,
) -> None:
    """Write a simulated problem and its true answer.

    `graphshift infer DIR` reads the folder as it is. The answer lies apart, in DIR/truth.
    """

    rng = np.random.default_rng(seed)
    if graph in GRAPHS:
        kind = "undirected" if (experiment, graph) == ("white", "erdos_renyi") else graph
        density = density or min(DENSITY, MEAN_DEGREE / nodes)
        shift = random_graph(kind, nodes, density, weighted=weighted, seed=rng)
        labels = tuple(f"n{k}" for k in range(1, nodes + 1))
    elif Path(graph).is_file():
        labels, shift = read_graph(graph)
        if shift.any():  # The filters' coefficients suit weights of about 1.
            shift = shift / abs(shift[shift != 0]).mean()
    else:
        raise InvalidInputError(f"--graph: {graph} is no file, and none of {', '.join(GRAPHS)}.")
    simulated = run_experiment(experiment, shift, Design(kind=filter, **design), rng)
    write_experiment(simulated, labels, out)
    click.echo(f"Wrote {out}. Solve it with: graphshift infer {shlex.quote(str(out))}", err=True)
