"""Print the accuracy table, from fresh seeds unless one is given."""

import argparse
import secrets
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import fmean, median

from threadpoolctl import threadpool_limits

from benchmarks.accuracy.cases import CASES, EXACT_F1, confidently_wrong, exact_share
from benchmarks.accuracy.graphs import all_graphs
from benchmarks.accuracy.runs import Score, run
from benchmarks.harness import print_table

HEADER = (
    *("Case", "Runs", "Exact", "Median F1", "Median error", "Reliable", "Wrongly so"),
    *("Median time", "Target", "Met", "two_step F1", "two_step error"),
)
PAPER_NODES = 32  # two_step runs on the graphs of up to the paper's size.


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=Path, help="a folder of edge lists to add")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--runs", type=int, default=1, help="for each graph and filter")
    parser.add_argument("--every", type=int, default=1, help="take one in so many of the runs")
    parser.add_argument("--two-step", type=int, default=6, help="runs of two_step for each case")
    parser.add_argument("--only", nargs="*", default=[""], help="the cases that start like this")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--misses", action="store_true", help="list each miss on standard error")
    return parser.parse_args()


def _run(index: int, *details: object) -> Score:
    return run(CASES[index], *details)


def _medians(scores: Sequence[Score]) -> tuple[str, str]:
    if not scores:
        return "", ""
    return f"{median(s.f1 for s in scores):.3f}", f"{median(s.error for s in scores):.1e}"


def _rows(args: argparse.Namespace, scored: dict[str, list[Score]]) -> Iterator[tuple]:
    graphs = all_graphs(args.graphs)
    with ProcessPoolExecutor(args.workers, initializer=threadpool_limits, initargs=(1,)) as pool:
        for index, case in enumerate(CASES):
            seeds = range(args.seed, args.seed + round(args.runs * case.share))
            runs = list(product(filter(case.suits, graphs), case.kinds, seeds))
            runs = runs[index % args.every :: args.every]
            if not runs or not case.name.startswith(tuple(args.only)):
                continue
            small = [one for one in runs if one[0].nodes <= PAPER_NODES]
            small = small[:: (len(small) // max(args.two_step, 1)) | 1][: args.two_step]
            joint = [pool.submit(_run, index, *one) for one in runs]
            paper = [pool.submit(_run, index, *one, "two_step") for one in small]
            scores = scored[case.name] = [future.result() for future in joint]
            for score in scores if args.misses else ():
                if score.f1 < EXACT_F1 or not (score.reliable and score.same_edges):
                    print(case.name, score, file=sys.stderr)
            yield (
                *(case.name, len(scores), f"{exact_share(scores):.1%}", *_medians(scores)),
                *(f"{fmean(s.reliable for s in scores):.0%}", confidently_wrong(scores)),
                f"{median(s.seconds for s in scores):.2f} s",
                *(case.target.text, "yes" if case.target.met(scores) else "no"),
                *_medians([future.result() for future in paper]),
            )


def main() -> None:
    args = _arguments()
    scored: dict[str, list[Score]] = {}
    print(f"Seed {args.seed}\n")
    print_table(HEADER, _rows(args, scored))
    every = [score for scores in scored.values() for score in scores]
    reliable, wrong = sum(score.reliable for score in every), confidently_wrong(every)
    print(f"\nOf {reliable} reliable results, {wrong} have an F1 below 0.9 (target: under 1%).")
    if base := scored.get("Base"):
        covered = sum(s.covered for s in base) / sum(s.intervals for s in base)
        print(f"In the base case, 95% intervals cover {covered:.1%} (target: 90 to 99%).")


if __name__ == "__main__":
    main()
