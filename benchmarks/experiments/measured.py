"""Published data sets, with default settings for every method: nothing is tuned to a reference."""

from pathlib import Path

import numpy as np
import pandas as pd

import graphshift
from benchmarks.experiments import peers
from benchmarks.experiments.tables import Bench, timed
from graphshift import Process, Result
from graphshift.aliases import Mask
from graphshift.simulate import shift_error

HEADER = (
    *("Data", "Method", "Links", "Precision", "Recall"),
    *("Arrows", "Arrow precision", "Arrow recall", "Verdict"),
)
PCMCI_LEVEL = 0.05  # Its default.


def _verdict(result: Result) -> str:
    codes = ", ".join(f"`{reason.code}`" for reason in result.reasons)
    return result.verdict + (f": {codes}" if codes else "")


def _mask(edges: list[tuple[str, str]], nodes: list[str]) -> Mask:
    mask = np.zeros((len(nodes),) * 2, dtype=bool)
    for source, target in edges:
        mask[nodes.index(target), nodes.index(source)] = True
    return mask


def _reference(path: Path, nodes: list[str]) -> Mask:
    return _mask(pd.read_csv(path)[["source", "target"]].to_numpy().tolist(), nodes)


def _scores(edges: Mask, arrows: Mask, reference: Mask) -> list[object]:
    """Count, precision and recall: of links in either direction, then of claimed directions."""

    def scores(found: Mask, real: Mask) -> list[object]:
        hits = np.sum(found & real)
        precision = f"{hits / found.sum():.2f}" if found.any() else ""
        return [found.sum(), precision, f"{hits / real.sum():.2f}"]

    links = [np.triu(mask | mask.T, 1) for mask in (edges, reference)]
    return [*scores(*links), *scores(arrows & ~np.eye(len(arrows), dtype=bool), reference)]


def _our_row(data: str, result: Result, reference: Mask) -> tuple[object, ...]:
    directed = [(edge.source, edge.target) for edge in result.edges if not edge.direction_open]
    scores = _scores(result.shift != 0, _mask(directed, list(result.nodes)), reference)
    return (data, "graphshift", *scores, _verdict(result))


def leontief(bench: Bench, folder: Path) -> None:
    direct = pd.read_csv(folder / "A_direct.csv", index_col=0, dtype={0: str})
    total, truth = folder / "H_total.csv", direct.to_numpy()
    named, seconds = timed(
        lambda: graphshift.infer(filter=total, filter_family="iir", scale="natural")
    )
    error = np.abs(named.shift - truth).max()
    figure = f"largest error {error:.1e}"
    bench.rows.append(
        ("`iir`, `natural`", len(named.edges), figure, _verdict(named), f"{seconds:.2g} s")
    )
    intact = named.nodes == tuple(direct.columns)
    bench.target("Leontief: A to 1e-6, labels intact", figure, intact and error < 1e-6)

    plain, seconds = timed(lambda: graphshift.infer(filter=total))
    error = shift_error(plain.shift, truth)
    figure = f"relative error {error:.1e}, up to scale"
    bench.rows.append(("Defaults", len(plain.edges), figure, _verdict(plain), f"{seconds:.2g} s"))
    met = error < 1e-6 or plain.verdict == "doubtful"
    bench.target(
        "Leontief, defaults: A up to scale, or in doubt", f"{figure}; {plain.verdict}", met
    )
    bench.print("UK input-output tables", ("Options", "Edges", "Error", "Verdict", "Time"))


def sachs(bench: Bench, folder: Path) -> None:
    raw = [pd.read_csv(path) for path in sorted(folder.glob("[0-9]*.csv"))]
    nodes = list(raw[0].columns)
    reference = _reference(folder / "reference_edges.csv", nodes)
    for data, tables in (("As recorded", raw), ("Logarithms", [np.log(table) for table in raw])):
        processes = [Process(observations=table) for table in tables]
        result = graphshift.infer(processes, input_model="independent")
        bench.rows.append(_our_row(data, result, reference))
        rows = peers.pooled([table[nodes].to_numpy() for table in tables])
        for name, peer in (("DirectLiNGAM", peers.direct_lingam), ("DAGMA", peers.dagma)):
            if bench.peers:
                edges = peer(rows) != 0
                bench.rows.append(("", name, *_scores(edges, edges, reference), ""))
    bench.print("Sachs protein signalling", HEADER)


def netsim(bench: Bench, folder: Path) -> None:
    table = pd.read_csv(folder / "sim2_timeseries.csv")
    reference = _reference(folder / "sim2_true_edges.csv", list(table.columns))
    bench.rows.append(_our_row("NetSim 2", graphshift.infer(series=table), reference))
    if bench.peers:
        delayed, either = (peers.pcmci(table.to_numpy(), lag) < PCMCI_LEVEL for lag in (1, 0))
        for name, edges in (("PCMCI, lag 1", delayed), ("PCMCI, lags 0 and 1", either)):
            bench.rows.append(("", name, *_scores(edges, delayed, reference), ""))
    bench.print("NetSim", HEADER)
