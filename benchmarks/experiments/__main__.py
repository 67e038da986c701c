"""Measure each kind of experiment. The exit code is 1 if a target is missed."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.experiments import measured, series, simulated
from benchmarks.experiments.tables import Bench

SIMULATED = {
    "known": simulated.known_inputs,
    "pairs": simulated.means_and_pairs,
    "filter": simulated.known_filter,
    "independent": simulated.independent,
    "white": simulated.white,
    "series": series.series,
}
MEASURED = {
    "leontief": (measured.leontief, "H_total.csv and A_direct.csv"),
}


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.experiments", description=__doc__)
    parser.add_argument("--only", nargs="*", choices=SIMULATED, default=list(SIMULATED))
    parser.add_argument("--quick", action="store_true", help="a tenth of the graphs")
    parser.add_argument("--no-peers", action="store_true", help="run graphshift alone")
    parser.add_argument("--seed", type=int, default=1000, help="of the first graph")
    for name, (_, files) in MEASURED.items():
        parser.add_argument(f"--{name}", type=Path, metavar="DIR", help=f"holds {files}")
    given = parser.parse_args(arguments)
    bench = Bench(given.seed, given.quick, peers=not given.no_peers)
    with threadpool_limits(1):
        for name in given.only:
            SIMULATED[name](bench)
        for name, (run, _) in MEASURED.items():
            if folder := getattr(given, name):
                run(bench, folder)
    bench.print_targets()
    return int(not all(met for *_, met in bench.targets))


if __name__ == "__main__":
    raise SystemExit(main())
