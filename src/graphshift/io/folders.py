"""A simulated experiment as a folder of labelled CSV files, with its true answer set apart."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io.exports import as_csv, as_text_cell
from graphshift.io.labels import Labels
from graphshift.io.messages import listing
from graphshift.io.names import pair_files

if TYPE_CHECKING:
    from graphshift.simulate.trials import Trial


def write_experiment(experiment: "Trial", nodes: Labels, folder: Path) -> None:
    """Write into a new folder, or over an earlier simulation that has the same files."""
    processes, targets = experiment.processes, None
    fields: dict[str, Array | None] = {
        f"{field}_{k}.csv": table
        for k, process in enumerate(processes, 1)
        for field, table in vars(process).items()
    }
    if any(process.targets for process in processes):
        fields = {"table.csv": np.concatenate([process.observations for process in processes])}
        named = ["+".join(nodes[int(k)] for k in p.targets) or "control" for p in processes]
        targets = np.repeat(named, [len(process.observations) for process in processes])
    fields |= {
        "filter.csv": experiment.filter,
        "series.csv": experiment.series,
        "truth/shift.csv": experiment.true_shift,
        "truth/filter.csv": experiment.true_filter,
    }
    tables = {name: table for name, table in fields.items() if table is not None}
    present = [path.name for path in folder.glob("[!.]*")]
    if (folder / "truth/edges.csv").exists():
        unread = pair_files([*present, *tables]).unknown
        present = [name for name in present if name not in (*tables, *unread, "options.json")]
    if present:
        raise InvalidInputError(f"{folder} holds {listing(present)}. Choose a new or empty folder.")

    (folder / "truth").mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        is_samples = name.startswith(("observations", "inputs", "series"))
        first = ("perturbed", targets) if name == "table.csv" else ("", nodes)
        _write_table(folder / name, table, nodes, None if is_samples else first)
    (folder / "options.json").write_text(json.dumps(experiment.options) + "\n")
    shift = experiment.true_shift
    edges = ((nodes[j], nodes[i], float(shift[i, j])) for j, i in np.argwhere(shift.T))
    (folder / "truth/edges.csv").write_bytes(as_csv(("source", "target", "weight"), edges))


def _write_table(path: Path, table: Array, nodes: Labels, first: tuple[str, Any] | None) -> None:
    import polars as pl

    labels = list(map(as_text_cell, nodes))
    frame = pl.DataFrame(table, schema=labels, orient="row")
    if first:
        frame.insert_column(0, pl.Series(first[0], list(map(as_text_cell, first[1]))))
    frame.write_csv(path, quote_style="non_numeric")
