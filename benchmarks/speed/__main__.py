"""Print the speed table. Each ratio is measured side by side, in this one run."""

import argparse
import inspect
import secrets
from collections.abc import Iterator
from dataclasses import astuple
from importlib import import_module
from pathlib import Path

from benchmarks.harness import BASELINE_LIMIT, print_table

PARTS = (
    *("filter_fit", "convex_program", "whole_job", "large", "no_model"),
    *("http_upload", "http_jobs", "page"),
)
HEADER = ("Work", "graphshift", "Baseline", "Ratio", "Target", "Met")


def _rows(parts: list[str], settings: dict) -> Iterator[tuple]:
    for part in parts:
        rows = import_module(f"benchmarks.speed.{part}").rows
        wanted = {name: settings[name] for name in inspect.signature(rows).parameters}
        for row in rows(**wanted):
            yield *astuple(row)[:-1], "yes" if row.met else "no"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--quick", action="store_true", help="small inputs, and few of them")
    parser.add_argument("--limit", type=float, default=BASELINE_LIMIT, help="seconds per baseline")
    parser.add_argument("--graphs", nargs="*", type=Path, default=[], help="large edge lists")
    parser.add_argument("--draws", type=int, default=10, help="for each large graph")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="of those draws")
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}\n")
    print_table(HEADER, _rows(arguments.only, vars(arguments)))
