"""The public data sets: their files, what their experimenter knew, and their reference networks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.scoreboard import rivals
from benchmarks.scoreboard.rivals import Rival

SACHS_TARGETS = ([], [], ["akt"], ["pkc"], ["pip2"], ["mek"], ["pip3"], ["pkc"], ["pka"])
ACTUATORS = ("red", "green", "blue", "pol_", "l_")
ROLES = ["run", "time", "subject", "year"]


@dataclass(frozen=True)
class Case:
    """One call of `graphshift.infer`, and the same data for the other methods."""

    arguments: dict[str, Any]
    reference: Path
    rows: Callable[[], Any]
    """What a rival takes: a frame with a column for each node, or a list of runs."""
    measured: pd.DataFrame | None = None
    """The pairs that count, as source and target; all, unless given."""


@dataclass(frozen=True)
class Entry:
    """A row of the scoreboard: the mean over its cases."""

    name: str
    cases: list[Case]
    baseline: Rival
    peers: list[Rival] = field(default_factory=list)


def _frame(*paths: Path) -> pd.DataFrame:
    return pd.concat(map(pd.read_csv, paths)).drop(columns=ROLES, errors="ignore")


def _runs(path: Path) -> list[pd.DataFrame]:
    table = pd.read_csv(path)
    by = next((name for name in ("run", "subject") if name in table), np.zeros(len(table)))
    return [run.drop(columns=ROLES, errors="ignore") for _, run in table.groupby(by)]


def _series(path: Path, reference: Path) -> Case:
    return Case({"series": path}, reference, lambda: _runs(path))


def _dream(root: Path, size: int) -> Iterator[Entry]:
    steady, series, both = [], [], []
    for reference in sorted((root / f"dream4_size{size}").glob("net*_true_edges.csv")):
        net = reference.name.partition("_")[0]
        (recording,) = reference.parent.glob(f"{net}_timeseries*.csv")
        pushes = sorted(reference.parent.glob(f"{net}_knock*.csv"), reverse=True)
        tables = {"table": [*pushes, *reference.parent.glob(f"{net}_wildtype.csv")]}
        steady.append(Case(tables, reference, lambda p=pushes[0]: pd.read_csv(p, index_col=0)))
        series.append(_series(recording, reference))
        both.append(Case(tables | {"series": recording}, reference, steady[-1].rows))
    baseline = rivals.z_score if size > 10 else rivals.response_size
    name, peers = f"DREAM4, {size} genes", [rivals.genie3, rivals.portia]
    yield Entry(f"{name}, steady states", steady, baseline, peers)
    yield Entry(f"{name}, series", series, rivals.least_squares, [rivals.pcmci_plus] * (size == 10))
    yield Entry(f"{name}, both", both, baseline)


def _light_tunnel(folder: Path) -> Iterator[Entry]:
    reference = folder / "true_edges.csv"
    files = sorted(set(folder.glob("*.csv")) - {reference})
    nodes = list(pd.read_csv(files[0], nrows=0))
    first = [node for node in nodes if node.startswith(ACTUATORS)]
    tiers = {"tiers": [first, [n for n in nodes if n not in first]], "within_tiers": False}
    pushed = [
        {"observations": path, "targets": [n for n in nodes if path.stem.startswith(f"{n}_")]}
        for path in files
    ]
    plain = [{"observations": path} for path in files]
    for name, arguments, baseline, peers in (
        ("tiers", {"processes": plain, **tiers}, rivals.regression_on(first), []),
        ("targets", {"processes": pushed}, rivals.partial_correlation, rivals.ONE_TABLE),
    ):
        case = Case(arguments, reference, lambda: _frame(*files))
        yield Entry(f"Light tunnel, with its {name}", [case], baseline, peers)


def _sachs(folder: Path) -> Entry:
    files = sorted(folder.glob("[0-9]*.csv"))
    pushed = [{"observations": f, "targets": t} for f, t in zip(files, SACHS_TARGETS, strict=True)]
    case = Case(
        {"processes": pushed}, folder / "reference_edges.csv", lambda: np.log(_frame(*files))
    )
    return Entry("Sachs, with its targets", [case], rivals.partial_correlation, rivals.ONE_TABLE)


def _worm(folder: Path) -> Entry:
    path = folder / "responses.csv"
    table = pd.read_csv(path).rename(columns={"stimulated": "source", "responding": "target"})
    case = Case({"table": path}, folder / "true_edges.csv", lambda: table, table)
    return Entry("Worm atlas", [case], rivals.published_q)


def _santos(folder: Path) -> Entry:
    path = folder / "responses.csv"

    def responses() -> pd.DataFrame:
        return pd.read_csv(path).groupby("perturbed")[["Raf", "Mek", "Erk"]].mean()

    case = Case({"table": path, "by": "condition"}, folder / "true_edges.csv", responses)
    return Entry("Santos, by condition", [case], rivals.response_size)


def _recordings(folder: Path, ending: str) -> list[Case]:
    files = sorted(folder.glob(f"*{ending}"))
    return [_series(f, folder / f.name.replace(ending, "_true_edges.csv")) for f in files]


def entries(root: Path) -> Iterator[Entry]:
    """Every set under `root`, in the folders that docs/scoreboard.md names."""
    yield from _dream(root, 100)
    yield from _dream(root, 10)
    yield from _light_tunnel(root / "light_tunnel")
    yield _sachs(root / "sachs_2005")
    yield _worm(root / "worm_optogenetics")
    yield _santos(root / "mapk_santos")
    lagged = [rivals.pcmci_plus, rivals.var_lingam]
    for name, folder, ending in (
        ("NetSim 2", "netsim", "_timeseries.csv"),
        ("Feedback fMRI", "feedback_fmri", "_bold.csv"),
        ("Finance", "finance_cpt", "_returns.csv"),
    ):
        yield Entry(name, _recordings(root / folder, ending), rivals.least_squares, lagged)
    floods = root / "danube/flood_peaks.csv"
    case = Case({"table": floods}, root / "danube/true_edges.csv", lambda: np.log(_frame(floods)))
    yield Entry("Danube floods", [case], rivals.partial_correlation, rivals.ONE_TABLE)
