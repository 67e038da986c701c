"""Tables with one number to a row: sample, node and value; or the responses of pairs of nodes."""

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io.messages import quote
from graphshift.io.nodes import check_node_count
from graphshift.io.table import Chunk, Labels, Table, as_label, check_held
from graphshift.io.tables.headers import role_by_name, words
from graphshift.io.tables.sheet import Codes, Sheet, joined, levels

PRIOR_TRIALS = 4  # The weight of the usual variance of a response, beside that of its own trials.
_NODE = {"node", "variable", "var", "gene", "feature", "protein", "channel", "sensor", "marker"}
_NODE |= {"analyte", "metabolite", "region", "roi", "neuron", "species", "ticker", "responding"}
_PUSHED = {"stimulated", "stimulus", "stim", "perturbed", "perturbation", "source", "from", "pre"}
_ERRORS = {"se", "sem", "stderr", "error"}
_SPREADS = {"sd", "std", "stdev", "deviation"}
_TRIALS = {"n", "trials", "replicates", "repeats", "observations"}
_TESTS = {"p", "q", "pvalue", "qvalue", "pval", "padj", "fdr"}


def _named(names: Labels | list[str], wanted: set[str]) -> list[str]:
    return [name for name in names if wanted & {*words(name)}]


def _measures(sheet: Sheet) -> list[str]:
    """The columns of numbers that could hold the values."""
    aside = _named(sheet.names, _ERRORS | _SPREADS | _TRIALS | _TESTS | {"node"})
    return [n for n in sheet.places if n not in aside and not role_by_name(n, strictly=True)]


def _whole(sheet: Sheet, node: str) -> Chunk:
    """All rows but those that name no `node`, and so are spacing."""
    pages, held = [], 0
    for values, side in sheet.pages():
        check_held(held := held + len(values) * len(sheet.names))
        named = sheet.column(node, (values, side))
        kept = named != "" if named.dtype == object else ~np.isnan(named)
        pages.append((values[kept], {name: texts[kept] for name, texts in side.items()}))
    return joined(pages)


def widened(sheet: Sheet, kept: list[str]) -> Table | None:
    """A long table with a column for each node; None for any other. `kept` describe samples."""
    measures = [name for name in _measures(sheet) if name not in kept]
    if len(measures) > 1 and "value" in map(str.lower, measures):
        measures = [name for name in measures if name.lower() == "value"]
        candidates = [name for name in sheet.names if name.lower() in ("node", "variable")]
    else:
        texts = [name for name in sheet.first[1] if role_by_name(name) is None]
        candidates = (
            _named(sheet.names, _NODE)[::-1] or texts[::-1] or _named(sheet.names, {"target"})
        )
    rows = len(sheet.first[0])
    candidates = [name for name in candidates if name not in (*kept, *measures)]
    if len(measures) != 1 or not candidates or not 2 <= levels(sheet, candidates[0]) <= rows / 2:
        return None
    node, value = candidates[0], measures[0]
    whole = _whole(sheet, node)
    # What counts the rows, or goes with the node as its unit does, tells no sample.
    keys = [n for n in sheet.names if n not in sheet.places or n in kept or role_by_name(n)]
    keys = [name for name in keys if name not in (node, value) and levels(sheet, name) < rows]
    keys = [n for n in keys if n in kept or levels(sheet, n, node) > levels(sheet, node)]
    nodes = Codes(sheet, [node])
    column, sample = nodes.of(whole), Codes(sheet, keys).of(whole)
    cell = sample * len(nodes.seen) + column
    order = np.argsort(cell, kind="stable")
    repeat = np.empty_like(cell)
    repeat[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    _, first, row = np.unique(sample * len(cell) + repeat, return_index=True, return_inverse=True)
    check_held(len(first) * len(nodes.seen))
    values = np.full((len(first), len(nodes.seen)), np.nan)
    values[row, column] = sheet.column(value, whole)
    notes = sheet.table.notes
    notes.append(f"read a long table, with the nodes in {quote(node)} and their {quote(value)}")
    if repeat.any():
        notes.append("matched the repeated values of different nodes in the order of the file")
    side = {n: np.array([*map(as_label, sheet.column(n, whole)[first])], object) for n in keys}
    labels = tuple(own[node] for own in nodes.labels())
    return Table(values, columns=labels, side=side, notes=notes, is_upright=True)


def responses(sheet: Sheet) -> tuple[Labels, Array, Array | None] | None:
    """The nodes, H and its standard errors, if each row holds one node's response to another."""
    texts, measures = [name for name in sheet.first[1] if name], _measures(sheet)
    pushed = _named(texts, _PUSHED)
    if len(pushed) != 1 or len(measures) != 1:
        return None
    sources = {*sheet.column(pushed[0])}
    others = [
        n for n in texts if n != pushed[0] and 2 * len(sources & {*sheet.column(n)}) > len(sources)
    ]
    errors, spreads, trials = (_named([*sheet.places], own) for own in (_ERRORS, _SPREADS, _TRIALS))
    if len(others) != 1 or levels(sheet, *pushed, *others) < np.sum(sheet.column(pushed[0]) != ""):
        return None
    if not (errors or spreads or "responding" in words(others[0])):
        if "source" in words(pushed[0]) or "from" in words(pushed[0]):
            raise InvalidInputError(
                "this is a list of edges, and not of measurements. If it holds responses, head "
                "its columns stimulated and responding."
            )
        return None
    whole = _whole(sheet, pushed[0])
    ends = [[*map(as_label, sheet.column(name, whole))] for name in (*others, *pushed)]
    places = {label: k for k, label in enumerate(dict.fromkeys(ends[1] + ends[0]))}
    check_node_count(len(places))

    def matrix(values: Array) -> Array:
        entries = np.full((len(places),) * 2, np.nan)
        entries[tuple([places[label] for label in end] for end in ends)] = values
        return entries

    response, error = sheet.column(measures[0], whole), None
    if errors or (spreads and trials):
        variance = sheet.column((errors or spreads)[0], whole) ** 2
        is_known = variance > 0
        usual = variance[is_known].mean() if is_known.any() else np.nan
        if not errors:  # A few trials say little of their spread (Smyth, 2004).
            count = np.fmax(sheet.column(trials[0], whole), 1)
            own = is_known * (count - 1)
            variance = (own * np.nan_to_num(variance) + PRIOR_TRIALS * usual) / (own + PRIOR_TRIALS)
            variance /= count
            sheet.table.notes.append("drew each pair's spread towards the usual one")
        error = matrix(np.sqrt(np.where(variance > 0, variance, usual)))
    elif spreads:
        sheet.table.notes.append(
            f"did not use {quote(spreads[0])}, since no column counts the trials"
        )
    return tuple(places), matrix(response), error
