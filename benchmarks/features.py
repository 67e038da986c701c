"""The time of each method, experiment, file format and export, in Python, the CLI and HTTP.

    python -m benchmarks.features [--quick] [methods|formats|exports ...]

Each time is one run, from files on disk to the result. Python has done its imports and the service
is running; the command line starts afresh. The three must agree on the edges.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import openpyxl
import polars as pl
import scipy.io

import graphshift
from benchmarks.cluster import GRAPHSHIFT, Cluster, clean_environment
from benchmarks.harness import print_table
from graphshift.cli.exits import ExitCode
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.io import MEDIA_TYPES, export
from graphshift.io.exports import FORMATS
from graphshift.io.request import group_processes
from graphshift.simulate import edge_f1, random_graph
from graphshift.simulate.trials import Design, Trial

HEADER = ("Feature", "Input", "Python", "CLI", "HTTP", "F1")
SEED = 61  # No test, and no other benchmark, uses it.
MEAN_DEGREE = 3
TIME_LIMIT = 30  # Seconds: one slow fit may not take the whole run.
METHOD_SIZES = ((20, 5_000), (100, 20_000))  # Nodes and samples.
FORMAT_NODES, FORMAT_ROWS = 30, (1_000, 100_000)
WORKBOOK_ROWS = 20_000  # Writing more would take longer than the rest of the table.
EXPORT_NODES = (20, 300)


@dataclass
class Job:
    """Files by their field, in the order of the processes."""

    files: dict[str, list[Path]]
    options: dict[str, Any] = field(default_factory=dict)

    def in_python(self) -> graphshift.Result:
        for name in self.files.keys() & {"filter", "series", "table"}:
            return graphshift.infer(**{name: self.files[name][0]}, **self.options)
        return graphshift.infer(group_processes(self.files), **self.options)

    def in_shell(self, format: str = "json") -> bytes:
        pairs = [*self._parts(), *self.options.items(), ("format", format)]
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in pairs]
        done = subprocess.run(
            [GRAPHSHIFT, "infer", *flags], capture_output=True, env=clean_environment()
        )
        if done.returncode not in (ExitCode.RELIABLE, ExitCode.DOUBTFUL):
            raise RuntimeError(done.stderr.decode())
        return done.stdout

    def submit(self, cluster: Cluster) -> str:
        """The id of the job, once it has ended."""
        with ExitStack() as stack:
            parts = [(name, stack.enter_context(path.open("rb"))) for name, path in self._parts()]
            reply = cluster.http.post(
                "/v1/jobs", files=parts, data={"options": json.dumps(self.options)}
            )
        return cluster.wait(reply.raise_for_status().json()["id"])["id"]

    def _parts(self) -> list[tuple[str, Path]]:
        return [(name, path) for name, paths in self.files.items() for path in paths]


def fetch(cluster: Cluster, job_id: str, format: str = "json") -> bytes:
    reply = cluster.http.get(f"/v1/jobs/{job_id}/result", params={"format": format})
    return reply.raise_for_status().content


def timed(call: Callable[[], Any]) -> tuple[str, Any]:
    started = time.perf_counter()
    value = call()
    return f"{time.perf_counter() - started:.3f} s", value


def compare(job: Job, truth: np.ndarray, cluster: Cluster) -> list[str]:
    """The three times, and the F1 of the edges."""
    try:
        python, result = timed(job.in_python)
    except graphshift.GraphshiftError as error:
        return [error.code, "", "", ""]
    shell, printed = timed(job.in_shell)
    http, fetched = timed(lambda: fetch(cluster, job.submit(cluster)))
    others = (np.array(json.loads(text)["shift"]) for text in (printed, fetched))
    agree = all(edge_f1(shift, result.shift) == 1 for shift in others)
    return [python, shell, http, f"{edge_f1(result.shift, truth):.2f}" + ", differ" * (not agree)]


def simulated(name: str, nodes: int, samples: int) -> Trial:
    kind = "undirected" if name == "white" else "erdos_renyi"
    graph = random_graph(kind, nodes, MEAN_DEGREE / nodes, seed=SEED)
    return run_experiment(name, graph, Design(samples=samples), SEED)


def as_job(experiment: Trial, folder: Path) -> Job:
    """In npy files, or a screen in Parquet, so that reading takes next to none of the time."""
    job = Job({}, experiment.options)
    if any(own.targets for own in experiment.processes):
        parts = [
            pl.DataFrame(own.observations).with_columns(
                target=pl.lit("+".join(f"column_{k}" for k in own.targets) or "control")
            )
            for own in experiment.processes
        ]
        pl.concat(parts).write_parquet(path := folder / "screen.parquet")
        return Job({"table": [path]}, experiment.options)
    single = {"filter": experiment.filter, "series": experiment.series}
    for k, tables in enumerate([single, *map(vars, experiment.processes)]):
        for name, table in tables.items():
            if table is not None:
                np.save(path := folder / f"{name}_{k}.npy", table)
                job.files.setdefault(name, []).append(path)
    return job


def methods(cluster: Cluster, quick: bool) -> Iterator[list[str]]:
    for method, name in [("two_step", "known"), *(("joint", name) for name in EXPERIMENTS)]:
        for nodes, samples in METHOD_SIZES[: 2 - quick]:
            experiment = simulated(name, nodes, samples)
            job = as_job(experiment, cluster.folder)
            job.options |= {"method": method, "time_limit": TIME_LIMIT}
            size = f"N = {nodes}" + f", P = {samples:,}" * (name != "filter")
            yield [f"{method}, {name}", size, *compare(job, experiment.true_shift, cluster)]


def _text(path: Path, table: np.ndarray, pack: Callable[[str], bytes] = str.encode, **style: Any):
    path.write_bytes(pack(pl.DataFrame(table).write_csv(float_precision=8, **style)))


def _workbook(path: Path, table: np.ndarray) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in table.tolist():
        sheet.append(row)
    book.save(path)


def _mat73(path: Path, table: np.ndarray) -> None:
    with h5py.File(path, "w", userblock_size=512) as file:
        file["y"] = table.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


WRITERS: dict[tuple[str, str], Callable[[Path, np.ndarray], Any]] = {
    ("CSV", "csv"): _text,
    ("CSV, decimal commas", "csv"): partial(_text, separator=";", decimal_comma=True),
    ("Spaces", "txt"): partial(np.savetxt, fmt="%16.7e", delimiter=""),
    ("TSV, UTF-16", "tsv"): partial(_text, pack=lambda text: text.encode("utf-16"), separator="\t"),
    ("CSV, gzip", "csv.gz"): partial(_text, pack=lambda text: gzip.compress(text.encode(), 1)),
    ("xlsx", "xlsx"): _workbook,
    ("npy", "npy"): np.save,
    ("npz", "npz"): np.savez,
    ("MAT v5", "mat"): lambda path, table: scipy.io.savemat(path, {"y": table}),
    ("MAT v7.3", "mat"): _mat73,
    ("Parquet", "parquet"): lambda path, table: pl.DataFrame(table).write_parquet(path),
    ("JSON", "json"): lambda path, table: path.write_text(json.dumps(table.tolist())),
}


def formats(cluster: Cluster, quick: bool) -> Iterator[list[str]]:
    """As a time series, which takes one file."""
    experiment = simulated("series", FORMAT_NODES, max(FORMAT_ROWS))
    for (name, suffix), write in WRITERS.items():
        for rows in FORMAT_ROWS[: 2 - quick]:
            table = experiment.series[: min(rows, WORKBOOK_ROWS) if suffix == "xlsx" else rows]
            write(path := cluster.folder / f"series.{suffix}", table)
            size = f"{len(table):,} x {FORMAT_NODES}, {path.stat().st_size / 1e6:.1f} MB"
            yield [name, size, *compare(Job({"series": [path]}), experiment.true_shift, cluster)]


def exports(cluster: Cluster, quick: bool) -> Iterator[list[str]]:
    """The command line cannot export without solving, so its time includes the fit."""
    for nodes in EXPORT_NODES[: 2 - quick]:
        job = as_job(simulated("series", nodes, 10_000), cluster.folder)
        result, job_id = job.in_python(), job.submit(cluster)
        for format in FORMATS:
            served = format in MEDIA_TYPES
            yield [
                f"Export {format}",
                f"N = {nodes}, {len(result.edges):,} edges",
                timed(partial(export, result, format))[0],
                timed(partial(job.in_shell, format))[0],
                timed(partial(fetch, cluster, job_id, format))[0] if served else "",
                "",
            ]


PARTS = {part.__name__: part for part in (methods, formats, exports)}


def main(arguments: list[str]) -> None:
    chosen = [part for name, part in PARTS.items() if name in arguments] or PARTS.values()
    with tempfile.TemporaryDirectory() as folder, Cluster("sqlite", Path(folder)) as cluster:
        first = as_job(simulated("known", *METHOD_SIZES[0]), cluster.folder)
        first.submit(cluster)
        export(first.in_python(), "png")
        rows = (row for part in chosen for row in part(cluster, "--quick" in arguments))
        print_table(HEADER, rows)


if __name__ == "__main__":
    main(sys.argv[1:])
