"""The edges that a user knows already, to hold a result against."""

from contextlib import ExitStack

from graphshift.errors import InvalidInputError
from graphshift.io.containers import CONTAINERS, Container
from graphshift.io.graphs import weighted_pairs
from graphshift.io.lines import read_rows
from graphshift.io.messages import about
from graphshift.io.source import file_name, open_file


def read_known_edges(source: object) -> list[tuple[str, str]]:
    """The pairs in a text file or a sheet with the columns source and target, unless weighted 0."""
    with about(file_name(source)), ExitStack() as files:
        upload = open_file(source, files)
        if upload.format() in CONTAINERS:
            container = Container(upload, files)
            if len(container.members) != 1:
                raise InvalidInputError("the file must hold one list of edges and nothing else.")
            upload = container.open(*container.members)
        return [
            pair for pair, weight in weighted_pairs(read_rows(upload, "\t;, ")).items() if weight
        ]
