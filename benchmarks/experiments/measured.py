"""The UK Leontief inverse, whose network is published beside it."""

from pathlib import Path

import numpy as np
import pandas as pd

import graphshift
from benchmarks.experiments.tables import Bench, timed
from graphshift import Result
from graphshift.simulate import shift_error


def _verdict(result: Result) -> str:
    codes = ", ".join(f"`{reason.code}`" for reason in result.reasons)
    return result.verdict + (f": {codes}" if codes else "")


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
