"""From the files and folders on a command line to the fields of a problem."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from graphshift.errors import InvalidInputError
from graphshift.io.containers import CONTAINERS, is_hidden
from graphshift.io.messages import about, listing
from graphshift.io.names import field_of, has_table_suffix, pair_files
from graphshift.io.source import open_file


def sort_files(paths: Sequence[Path]) -> tuple[list[dict[str, str]], dict[str, Any]]:
    """The files of each process, and those of `nodes`, `filter`, `series`, `options`, `bundle`."""
    if len(paths) == 1 and _is_bundle(paths[0]):
        return [], {"bundle": str(paths[0])}
    given = [path for path in paths if not path.is_dir()]
    found = [file for path in paths if path.is_dir() for file in _tables(path)]
    if paths and not given and not found:
        raise InvalidInputError(f"There is no table in {listing(paths)}.")
    # Only the folders below the one that they all share may say anything about a file.
    places = [os.path.abspath(path) for path in paths]  # noqa: PTH100
    root = os.path.commonpath([p if Path(p).is_dir() else Path(p).parent for p in places] or ["."])
    files = {os.path.relpath(file, root): file for file in (*given, *found)}
    pairing = pair_files(files)
    if unknown := [files[name] for name in pairing.unknown if files[name] in given]:
        raise InvalidInputError(
            f"The name of {listing(unknown)} does not tell what it holds. Name the files like "
            "observations_1.csv and input_covariance_1.csv, or give each with its flag, such as "
            "--observations."
        )
    if unused := [name for name in pairing.unknown if Path(name).parts[0] != "truth"]:
        click.echo(f"Not used: {listing(unused)}.", err=True)

    def resolve(names: dict[str, str]) -> dict[str, str]:
        return {field: str(files[name]) for field, name in names.items()}

    return list(map(resolve, pairing.processes)), resolve(pairing.single)


def is_request(paths: Sequence[Path]) -> bool:
    """Whether this is one JSON file that its name does not make a table: a request, as in HTTP."""
    return len(paths) == 1 and paths[0].suffix.lower() == ".json" and not field_of(paths[0].name)


def _tables(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if has_table_suffix(file.name)
        and file.is_file()
        and not is_hidden(file.relative_to(folder).as_posix())
    )


def _is_bundle(path: Path) -> bool:
    """A file that holds several tables, unless its own name says that it is a filter or series."""
    if not path.is_file() or pair_files([path.name]).single:
        return False
    with about(str(path)), ExitStack() as files:
        return open_file(path, files).format() in CONTAINERS
