"""python -m benchmarks.sizes: screens, tables and series of real size, from files, beside peers."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

import graphshift
from benchmarks.harness import measure, print_table
from benchmarks.scoreboard import rivals
from graphshift.aliases import Array
from graphshift.simulate import edge_f1, random_graph, simulate

DEGREE, CELLS, LAGS = 3, 100, 3
IMPORTS = 5.0  # Seconds, more than any peer takes to load.
Line = list[object]


def _network(nodes: int, rng: np.random.Generator, kind: str = "erdos_renyi") -> Array:
    """Signed weights of 0.15 to 0.45: stable at this degree."""
    density = (DEGREE if kind == "erdos_renyi" else DEGREE / 2) / nodes
    return 0.3 * random_graph(kind, nodes, density, weighted=True, signed=True, seed=rng)


def _ours(arguments: dict[str, object]) -> Array:
    return graphshift.infer(**arguments).shift


def _peer(name: str, path: Path) -> Array:
    rows = pd.read_csv(path)
    return getattr(rivals, name)(rows if name == "direct_lingam" else [rows]).listed


def _lines(
    work: str, arguments: dict[str, object], truth: Array, peers: dict[str, float] | None = None
) -> Iterator[Line]:
    """A peer is stopped at twice its stated multiple of our time, after its imports."""
    with tempfile.TemporaryDirectory() as folder:
        tiny = _write(Path(folder, "tiny.csv"), np.random.default_rng(0).random((100, 3)))
        ours = measure(_ours, arguments, warm_up=({"series": tiny},), limit=3600)
        path, theirs = next(iter(arguments.values())), {}
        for name, multiple in (peers or {}).items():
            limit = IMPORTS + 2 * multiple * ours.seconds
            theirs[name] = measure(_peer, name, path, warm_up=(name, tiny), limit=limit)
    yield [
        work,
        "graphshift",
        ours,
        "" if ours.stopped else f"{edge_f1(ours.value, truth):.3f}",
        "",
    ]
    for name, own in theirs.items():
        score = "" if own.stopped else f"{edge_f1(own.value, truth):.3f}"
        ratio = f"{'over ' * own.stopped}{(own.seconds - IMPORTS * own.stopped) / ours.seconds:.0f}"
        yield ["", getattr(rivals, name).__doc__, own, score, ratio]


def _write(path: Path, rows: Array, **columns: Array) -> Path:
    pd.DataFrame(rows).add_prefix("n").assign(**columns).to_csv(
        path, index=False, float_format="%.5g"
    )
    return path


def screen(folder: Path, nodes: int, rng: np.random.Generator, peers: bool) -> Iterator[Line]:
    """Every gene is pushed in 100 cells. X is stored as CSR, although none of it is zero."""
    shift = _network(nodes, rng)
    h = np.linalg.inv(np.eye(nodes) - shift)
    pushes = rng.uniform(1, 3, nodes) * np.linalg.norm(h, axis=1) / h.diagonal()
    codes, genes = np.repeat(np.arange(nodes + 1), CELLS), [f"g{k}" for k in range(nodes)]
    with h5py.File(folder / "screen.h5ad", "w") as file:
        file.attrs["encoding-type"] = "anndata"
        x, size = file.create_group("X"), len(codes) * nodes
        x.attrs.update({"encoding-type": "csr_matrix", "shape": (len(codes), nodes)})
        data, indices = (
            x.create_dataset("data", size, "f4"),
            x.create_dataset("indices", size, "i4"),
        )
        x["indptr"] = np.arange(len(codes) + 1) * nodes
        for k, push in enumerate(np.vstack([np.diag(pushes), np.zeros(nodes)])):
            inputs = rng.standard_normal((CELLS, nodes)) - push
            at = slice(k * CELLS * nodes, (k + 1) * CELLS * nodes)
            data[at], indices[at] = (inputs @ h.T).ravel(), np.tile(np.arange(nodes), CELLS)
        for name, labels, order in (
            ("var", genes, []),
            ("obs", map(str, range(len(codes))), ["target"]),
        ):
            frame = file.create_group(name)
            frame.attrs.update(
                {"encoding-type": "dataframe", "_index": "_index", "column-order": order}
            )
            frame["_index"] = list(labels)
        column = file["obs"].create_group("target")
        column.attrs["encoding-type"] = "categorical"
        column["categories"], column["codes"] = [*genes, "control"], codes
    work = f"A screen of {nodes:,} genes and {len(codes):,} cells"
    yield from _lines(work, {"table": folder / "screen.h5ad"}, shift)


def table(folder: Path, nodes: int, rng: np.random.Generator, peers: bool) -> Iterator[Line]:
    shift = 2 * _network(nodes, rng, "dag")
    rows = rng.uniform(-1, 1, (10_000, nodes)) @ np.linalg.inv(np.eye(nodes) - shift).T
    work, path = f"One table, {nodes} nodes, 10,000 rows", _write(folder / "table.csv", rows)
    yield from _lines(work, {"table": path}, shift, {"direct_lingam": 20} if peers else None)


def series(folder: Path, nodes: int, rng: np.random.Generator, peers: bool) -> Iterator[Line]:
    shift, rows = _network(nodes, rng), rng.uniform(-1, 1, (5000, nodes))
    lag = rng.integers(LAGS, size=shift.shape)
    delayed = sparse.csr_array(np.hstack([shift * (lag == k) for k in range(LAGS)]))
    for t in range(LAGS, len(rows)):
        rows[t] += delayed @ rows[t - LAGS : t].ravel()
    work, path = f"A series, {nodes:,} nodes, 5,000 steps", _write(folder / "series.csv", rows)
    yield from _lines(work, {"series": path}, shift)
    if peers:
        told, rivalry = {"series": path, "max_lag": LAGS}, {"var_lingam": 10, "pcmci_plus": 100}
        yield from _lines("The same, with its longest delay given", told, shift, rivalry)


def conditions(folder: Path, count: int, rng: np.random.Generator, peers: bool) -> Iterator[Line]:
    shift = _network(50, rng)
    inputs = rng.standard_normal((count, 500, 50)) * np.sqrt(rng.uniform(0.1, 2, (count, 1, 50)))
    rows = inputs.reshape(-1, 50) @ np.linalg.inv(np.eye(50) - shift).T
    path = _write(
        folder / "conditions.csv", rows, condition=np.repeat([f"c{k}" for k in range(count)], 500)
    )
    yield from _lines(f"{count} conditions of 50 nodes, 500 rows each", {"table": path}, shift)


def known(folder: Path, nodes: int, rng: np.random.Generator, peers: bool) -> Iterator[Line]:
    """Five processes of 100,000 samples, as covariances. The largest take one filter alone."""
    for kind in ("iir", "fir")[: 1 + (nodes <= 1000)]:
        shift = random_graph("erdos_renyi", nodes, 5 / nodes, seed=rng)
        processes = []
        for k, own in enumerate(
            simulate(shift, kind, samples=100_000, observations=False, seed=rng).processes
        ):
            processes.append({"samples": own.samples})
            for field in ("input_covariance", "output_covariance"):
                np.save(path := folder / f"{field}_{k}.npy", getattr(own, field))
                processes[-1][field] = path
        yield from _lines(f"Known inputs, {nodes:,} nodes, {kind}", {"processes": processes}, shift)


def misfit(folder: Path, nodes: int, rng: np.random.Generator, peers: bool) -> Iterator[Line]:
    """Dense mixtures through a bend: no sparse network fits them."""
    mixed = rng.standard_normal((10_000, nodes)) @ rng.standard_normal((nodes, nodes))
    rows = mixed + np.abs(np.roll(mixed, 1, axis=1))
    dense = np.ones((nodes, nodes))
    yield from _lines(
        f"One table of {nodes} nodes that fits no model",
        {"table": _write(folder / "t.csv", rows)},
        dense,
    )
    rows = rows[:5000] + np.roll(rows[:5000], (1, 1), axis=(0, 1))
    yield from _lines("The same as a series", {"series": _write(folder / "s.csv", rows)}, dense)


WORKS: dict[str, Callable[..., Iterator[Line]]] = {
    work.__name__: work for work in (screen, table, series, conditions, known, misfit)
}
DEFAULT = (
    "screen:1000 table:100 table:400 series:100 series:1000 conditions:200 conditions:800 "
    "known:1000 misfit:100"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=DEFAULT.split(), help=f"As in {DEFAULT}.")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--seed", type=int, default=int(time.time()) % 10**6)
    given = parser.parse_args()
    rng = np.random.default_rng(given.seed)
    print(f"Seed {given.seed}.")
    with tempfile.TemporaryDirectory() as folder:
        sized = ((WORKS[name], int(size)) for name, size in (w.split(":") for w in given.works))
        lines = (
            line
            for work, size in sized
            for line in work(Path(folder), size, rng, size <= 100 and not given.no_peers)
        )
        print_table(("Work", "Method", "Time, memory", "F1", "Times ours"), lines)


if __name__ == "__main__":
    main()
