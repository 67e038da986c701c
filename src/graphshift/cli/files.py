"""From the files and folders on a command line to the fields of a problem."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import Any

import click

from graphshift.errors import InvalidInputError
from graphshift.io.containers import CONTAINERS, is_hidden
from graphshift.io.messages import about, listing
from graphshift.io.names import SINGLE_FIELDS, field_of, has_table_suffix, pair_files
from graphshift.io.source import open_file


def sort_files(paths: Sequence[Path]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The files and the label of each process, and the files of the request's other fields."""
    if len(paths) == 1 and _is_bundle(paths[0]):
        return [], {"bundle": str(paths[0])}
    given = [path for path in paths if not path.is_dir()]
    found = [file for path in paths if path.is_dir() for file in _contents(path)]
    tables = [*given, *(file for file in found if has_table_suffix(file.name))]
    if paths and not tables:
        raise InvalidInputError(
            f"There is no table in {listing(paths)}. Name files with an unusual suffix one by one."
        )
    whole = {path: Path(os.path.abspath(path)) for path in (*paths, *found)}  # noqa: PTH100
    root = shared_folders([whole[path] if path.is_dir() else whole[path].parent for path in paths])
    names = {file: "/".join(whole[file].parts[root:]) for file in (*given, *found)}
    pairing = pair_files(dict.fromkeys(names[file] for file in tables))
    if unknown := [file for file in given if names[file] in pairing.unknown]:
        raise InvalidInputError(
            f"The name of {listing(unknown)} does not tell what it holds. Name the files like "
            "observations_1.csv and input_covariance_1.csv, or give each with its flag, such as "
            "--observations."
        )
    unused = [*pairing.unknown, *(names[f] for f in found if not has_table_suffix(f.name))]
    if unused := [name for name in unused if not name.startswith("truth/")]:
        click.echo(f"Not used: {listing(unused, len(unused))}.", err=True)
    return pairing.resolved({name: str(file) for file, name in names.items()})


def shared_folders(folders: Sequence[PurePath]) -> int:
    """How many leading parts all share, which say nothing about a file. Two drives share none."""
    return len(os.path.commonprefix([folder.parts for folder in folders]))  # noqa: RUF071


def is_request(paths: Sequence[Path]) -> bool:
    """Whether this is one JSON file that its name does not make a table: a request, as in HTTP."""
    return len(paths) == 1 and paths[0].suffix.lower() == ".json" and not field_of(paths[0].name)


def _contents(folder: Path) -> list[Path]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return [file for file in files if not is_hidden(file.relative_to(folder).as_posix())]


def _is_bundle(path: Path) -> bool:
    """A file that holds several tables, unless its own name says that it is a filter or series."""
    if not path.is_file() or field_of(path.name) in (*SINGLE_FIELDS, "series"):
        return False
    with about(str(path)), ExitStack() as files:
        return open_file(path, files).format() in CONTAINERS
