"""The service's estimate of a job's memory against a solver's peak: python -m benchmarks.memory."""

import argparse
import tempfile
from contextlib import suppress
from pathlib import Path

from benchmarks.harness import measure, print_table
from graphshift.errors import TimeLimitError
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.io import read_options, read_problem
from graphshift.io.results import dump_result
from graphshift.io.wire import dump_problem, load_problem
from graphshift.jobs.sizing import memory_needed
from graphshift.options import Options
from graphshift.simulate import random_graph
from graphshift.simulate.trials import Design
from graphshift.solve import solve


def solve_file(path: Path, options: Options) -> None:
    """What a worker's solver does."""
    with suppress(TimeLimitError):
        dump_result(solve(load_problem(path.read_bytes()), options))


def row(kind: str, nodes: int, design: Design, time_limit: float) -> list[object]:
    trial = run_experiment(kind, random_graph(nodes=nodes, density=2 / nodes, seed=0), design)
    given = {name: value for name, value in trial.arguments().items() if name not in trial.options}
    options = read_options(trial.options | {"time_limit": time_limit})
    problem = read_problem(**given, nodes=list(map(str, range(nodes))), options=options)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problem.npz")
        size = path.write_bytes(dump_problem(problem))
        peak = measure(solve_file, path, options, limit=10 * time_limit).peak_mb * 2**20
    reckoned = memory_needed(problem, [kind], size)
    megabytes = (f"{value / 1e6:.0f}" for value in (size, peak, reckoned))
    return [kind, nodes, len(problem.conditions), *megabytes, f"{reckoned / peak:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--nodes", nargs="+", type=int, default=[200, 500])
    parser.add_argument("--processes", type=int, default=Design.processes)
    parser.add_argument("--samples", type=int, default=Design.samples)
    parser.add_argument("--time-limit", type=float, default=300, help="seconds for each job")
    asked = parser.parse_args()
    design = Design(processes=asked.processes, samples=asked.samples)
    print_table(
        ["Experiment", "Nodes", "Conditions", "Input, MB", "Peak, MB", "Reckoned, MB", "Ratio"],
        (row(kind, n, design, asked.time_limit) for kind in asked.kinds for n in asked.nodes),
    )


if __name__ == "__main__":
    main()
