"""Open every table of a request, and learn from each what the nodes are."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from graphshift import limits
from graphshift.errors import InvalidInputError
from graphshift.io.formats import open_table
from graphshift.io.labels import Labels, check_labels, positions
from graphshift.io.lists import read_labels
from graphshift.io.matrices import COVARIANCES, read_matrix, squared
from graphshift.io.messages import about, listing, quote
from graphshift.io.nodes import Nodes, Piece, check_size
from graphshift.io.orientation import orient
from graphshift.io.source import place_of
from graphshift.io.table import CHUNK_CELLS, Table
from graphshift.io.tables.long import widened
from graphshift.io.tables.pages import blank, paged
from graphshift.io.tables.roles import Roles, find_roles, named_columns
from graphshift.io.tables.samples import Samples
from graphshift.io.tables.vocabulary import Kind, role_by_name
from graphshift.options import Options

LEAST_WIDTH = 3  # A narrower table is a long one, whose text takes more room than its numbers.


class Opener(ExitStack):
    """Holds the files of so many `tables` in no order, and of so many `runs` of a series.

    Matrices should be opened first: they show which way the tables of samples lie.
    """

    def __init__(self, labels: Any, options: Options, tables: int = 1, runs: int = 0) -> None:
        super().__init__()
        self.options, self.tables = options, tables
        with about(place_of("nodes", labels)), ExitStack() as files:
            self.nodes = Nodes(() if labels is None else read_labels(labels, files))
        self.known: Labels = self.nodes.given
        """The labels that no table of samples can overrule."""
        self.sized = 0
        """The nodes of a matrix: a table with just so many columns holds nothing else."""
        self.perturbed: set[str] = set()
        """The targets of the processes, as they were typed."""
        self.stimuli: list[Piece] = []
        """The inputs that are not over the nodes."""
        budget = limits.KEPT_CELLS // (2 if tables and runs else 1)
        self.cells = {False: budget // max(tables, 1), True: budget // max(runs, 1)}
        """The numbers that each table keeps: one in no order, and one that is a run."""

    def repairs(self) -> tuple[str, ...]:
        pieces = (*self.nodes.pieces, *self.stimuli)
        return tuple(f"{own.place}: {note}." for own in pieces for note in own.notes.values())

    def matrix(self, field: str, source: object, prefix: str = "") -> Piece:
        place, missing = place_of(prefix + field, source), self.options.missing_values
        with about(place), ExitStack() as files:
            table = open_table(squared(source), files, field, missing)
            table = replace(table, values=blank(table.values, missing))
            values, labels = read_matrix(table, self.nodes, field)
            check_size(self.tables * (field in COVARIANCES), len(values))
            self.known, self.sized = self.known or labels or (), len(values)
            return self.nodes.add(Piece(place, len(values), labels, table.notes, values))

    def table(self, field: str, source: object, nodes: Nodes | None = None, rows: int = 0) -> Table:
        """A table of samples, upright and in pages: of so many `rows`, or of all that it keeps."""
        with ExitStack() as files:
            table = open_table(source, files, field, self.options.missing_values)
            # A perturbation often has fewer samples than nodes, so its shape says nothing.
            is_screen = self.perturbed and self.perturbed.isdisjoint(table.rows or ())
            if not (is_screen and self.nodes.count in (0, table.width) and not table.first_row):
                table = orient(table, nodes or self.nodes)
            kept = self.cells[field == "series"] // max(table.width, LEAST_WIDTH)
            rows = rows or max(kept, CHUNK_CELLS // table.width + 1)
            if (table := paged(table, rows, self.options.missing_values)).rest:
                self.push(files.pop_all())  # The others are closed at once: there may be thousands.
        return table

    def samples(self, place: str, table: Table, kind: Kind) -> Samples:
        kept = [name for _, name, _ in named_columns(self.options)]
        if table.places.keys().isdisjoint(self.known) and (wide := widened(table, kept)):
            table = paged(wide, len(wide) + 1)
        sure = table.places if len(table.places) == self.sized else self.known
        roles = find_roles(table, kind, self.options, sure)
        samples = Samples(place, table, roles, self.nodes, self.cells[kind == "series"])
        if samples.piece.count < 2 < len(table.names):
            raise InvalidInputError(
                "a network needs at least 2 nodes, but the columns "
                f"{listing(n for n in table.names if n not in roles('node'))} were not taken "
                "as nodes. Give `nodes`; or, in a long table, head the columns node and value."
            )
        self.nodes.add(samples.piece)
        return samples

    def inputs(self, place: str, outputs: Samples, source: object) -> Samples:
        """At every node, at some that they name, or stimuli beside a series."""
        is_series, driven, first = outputs.roles.is_series, outputs.piece.names, outputs.table
        rows = len(first) if first.rest else 2 * len(first) + 1  # Either may have empty rows.
        nodes = Nodes() if is_series else self.nodes
        table = _in_order_of(first, self.table("inputs", source, nodes, rows))
        # A stimulus may look like a condition. The keys of the series are no stimuli.
        roles = Roles(dict.fromkeys(table.names, "unused"))
        measured = {*find_roles(table, "observations", Options(), driven)("node")}
        for name in table.places.keys() - ({*first.names} - {*outputs.roles("node")}):
            is_stimulus = is_series and role_by_name(name) not in ("time", "id")
            roles.give("node" if name in measured or is_stimulus else "id", [name])
        inputs = Samples(place, table, roles, nodes, 0)
        if is_series or set() < {*inputs.piece.names} < {*driven}:
            check_labels(inputs.piece.labels or ())
            inputs.nodes = Nodes()
            self.stimuli.append(inputs.piece)
        else:
            self.nodes.add(replace(inputs.piece, may_lack=False))
        return inputs


def _in_order_of(outputs: Table, inputs: Table) -> Table:
    """The inputs, matched by name where both tables name the same samples in different orders."""
    theirs, own = outputs.rows or (), inputs.rows or ()
    named = [[name for name in names if name] for names in (theirs, own)]
    shared = {*named[0]} & {*named[1]}
    first, second = ([name for name in names if name in shared] for names in named)
    # Repeated names tell a condition, not a sample.
    if first == second or any(len({*names}) < len(names) for names in named):
        return inputs
    if outputs.rest is inputs.rest is None and len(shared) == len(theirs) == len(own):
        inputs.notes.add("matched its rows to those of the observations by their names")
        return inputs[positions(own, theirs)]
    one, other = next(pair for pair in zip(first, second, strict=True) if pair[0] != pair[1])
    raise InvalidInputError(
        f"the sample {quote(other)} comes before {quote(one)} here, but after it in the "
        "observations. The rows are paired, so give both tables the same samples in one order."
    )
