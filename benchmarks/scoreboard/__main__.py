"""python -m benchmarks.scoreboard DIR: every public set, with default options."""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import graphshift
from benchmarks.harness import print_table
from benchmarks.scoreboard.rivals import Answer, Rival
from benchmarks.scoreboard.sets import Case, Entry, entries
from graphshift.aliases import Array, Mask

HEADER = ("Data", "Method", "Arrow AUPR", "P", "R", "Link AUPR", "P", "R", "Seconds")
INCOMPLETE = ("Worm", "Sachs", "Santos")  # Their references lack true edges, or hold doubtful ones.
BANDS = ((0.2, 0.4), (0.5, 0.7), (0.8, 0.95), (0.9, 1.0))


def average_precision(score: Array, truth: Mask) -> float:
    """Tied pairs share the precision at the end of their tie."""
    order = np.argsort(-score)
    ends = np.searchsorted(-score[order], -score[order], side="right")
    return float((np.cumsum(truth[order])[ends - 1] / ends)[truth[order]].mean())


def _mask(pairs: pd.DataFrame, nodes: list[str]) -> Mask:
    at = np.array([pd.Index(nodes).get_indexer(pairs[end]) for end in ("target", "source")])
    mask = np.zeros((len(nodes),) * 2, dtype=bool)
    mask[tuple(at[:, (at >= 0).all(axis=0)])] = True
    return mask


def _reference(case: Case, nodes: list[str]) -> tuple[Mask, Mask]:
    """The true edges, and the pairs that count."""
    counted = ~np.eye(len(nodes), dtype=bool)
    if case.measured is not None:
        counted &= _mask(case.measured, nodes)
    return _mask(pd.read_csv(case.reference), nodes), counted


def scores(answer: Answer, case: Case) -> list[float]:
    """AUPR, precision and recall: of the arrows, then of the links in either direction."""
    truth, counted = _reference(case, list(answer.nodes))

    def three(score: Array, found: Mask | None, real: Mask, among: Mask) -> list[float]:
        hits = np.nan if found is None else np.sum(found & real & among)
        claimed = np.nan if found is None else np.sum(found & among) or np.nan
        return [
            average_precision(score[among], real[among]),
            hits / claimed,
            hits / real[among].sum(),
        ]

    listed = answer.listed
    links = None if listed is None else listed | listed.T
    either = np.maximum(answer.score, answer.score.T), links, truth | truth.T
    arrows = listed if answer.arrows is None else answer.arrows
    return three(answer.score, arrows, truth, counted) + three(
        *either, np.tril(counted | counted.T)
    )


def ours(case: Case) -> Answer:
    result = graphshift.infer(**case.arguments)
    edges = result.to_pandas()
    arrows = _mask(edges[~edges.direction_open.astype(bool)], list(result.nodes))
    return Answer(result.nodes, result.score, result.shift != 0, arrows)


def _line(entry: Entry, rival: Rival | None, pooled: list[Array]) -> list[float]:
    lines = []
    for case in entry.cases:
        rows, started = rival and case.rows(), time.process_time()
        answer = rival(rows) if rival else ours(case)
        seconds = time.process_time() - started
        lines.append([*scores(answer, case), seconds])
        if rival is None and not entry.name.startswith(INCOMPLETE):
            truth, counted = _reference(case, list(answer.nodes))
            pooled.append(np.array([expit(answer.score), answer.arrows, truth])[:, counted])
    return np.nanmean(lines, axis=0).tolist()


def _rows(chosen: list[Entry], with_peers: bool, pooled: list[Array]) -> Iterator[list[str]]:
    for entry in chosen:
        for rival in (None, entry.baseline, *entry.peers * with_peers):
            try:
                *figures, seconds = _line(entry, rival, pooled)
                cells = ["" if np.isnan(f) else f"{f:.3f}" for f in figures] + [f"{seconds:.2g}"]
            except ImportError:
                cells = ["not installed"]
            except graphshift.GraphshiftError as error:
                cells = [f"{error.code}: {error.detail}"]
            yield ["", rival.__doc__, *cells] if rival else [entry.name, "**graphshift**", *cells]


def _calibration(confidence: Array, arrows: Array, truth: Array) -> Iterator[list[object]]:
    bands = {f"Confidence {a} to {b}": (confidence > a) & (confidence <= b) for a, b in BANDS}
    for name, own in (bands | {"Listed arrows": arrows != 0}).items():
        yield [name, own.sum(), f"{confidence[own].mean():.2f}", f"{truth[own].mean():.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="One folder for each set.")
    parser.add_argument("--only", nargs="*", default=[""], help="Parts of the names of rows.")
    parser.add_argument("--no-peers", action="store_true", help="They take most of the time.")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    chosen = [e for e in entries(given.folder) if any(part in e.name for part in given.only)]
    pooled: list[Array] = []
    print_table(HEADER, _rows(chosen, not given.no_peers, pooled))
    if pooled:
        print("\nOver the sets whose reference is complete:\n")
        header = ("Pairs", "Count", "Mean confidence", "True")
        print_table(header, _calibration(*np.hstack(pooled)))


if __name__ == "__main__":
    main()
