"""Tables with one number to a row: sample, node and value; or the responses of pairs of nodes."""

from collections.abc import Iterable

import numpy as np

from graphshift.errors import InvalidInputError
from graphshift.io.labels import Labels, as_label, positions
from graphshift.io.messages import quote
from graphshift.io.nodes import Piece, check_node_count
from graphshift.io.table import Table, check_held, joined
from graphshift.io.tables.pages import Codes, codes, levels
from graphshift.io.tables.vocabulary import role_by_name, words

PRIOR_TRIALS = 4  # The weight of the usual variance of a response, beside that of its own trials.
WINSORISED = 0.99  # Variances count up to this quantile, so that no artefact rules their mean.
_NODE = {"node", "variable", "var", "gene", "feature", "protein", "channel", "sensor", "marker"}
_NODE |= {"analyte", "metabolite", "region", "roi", "neuron", "species", "ticker", "responding"}
_PUSHED = {"stimulated", "stimulus", "stim", "perturbed", "perturbation", "source", "from", "pre"}
_ERRORS = {"se", "sem", "stderr", "error"}
_SPREADS = {"sd", "std", "stdev", "deviation"}
_TRIALS = {"n", "trials", "replicates", "repeats", "observations"}
_TESTS = {"p", "q", "pvalue", "qvalue", "pval", "padj", "fdr"}


def _named(names: Iterable[str], wanted: set[str]) -> list[str]:
    return [name for name in names if wanted & {*words(name)}]


def _measures(table: Table) -> list[str]:
    """The columns of numbers that could hold the values."""
    aside = _named(table.names, _ERRORS | _SPREADS | _TRIALS | _TESTS | {"node"})
    return [n for n in table.places if n not in aside and not role_by_name(n, strictly=True)]


def _whole(table: Table, node: str) -> Table:
    """All rows but those that name no `node`, and so are spacing."""
    chunks, held = [], 0
    for page in table.pages():
        check_held(held := held + len(page) * len(table.names))
        named = page.column(node)
        page = page[named != "" if named.dtype == object else ~np.isnan(named)]
        chunks.append(next(page.chunks()))
    return table.holding(joined(chunks))


def widened(table: Table, kept: list[str]) -> Table | None:
    """A long table with a column for each node; None for any other. `kept` describe samples."""
    measures = [name for name in _measures(table) if name not in kept]
    if len(measures) > 1 and "value" in map(str.lower, measures):
        measures = [name for name in measures if name.lower() == "value"]
        candidates = [name for name in table.names if name.lower() in ("node", "variable")]
    else:
        texts = [name for name in table.side if role_by_name(name) is None]
        candidates = (_named(table.names, _NODE) or texts)[::-1] or _named(table.names, {"target"})
    rows, candidates = len(table), [name for name in candidates if name not in (*kept, *measures)]
    if len(measures) != 1 or not candidates or not 2 <= levels(table, candidates[0]) <= rows / 2:
        return None
    node, value = candidates[0], measures[0]
    whole = _whole(table, node)
    # What counts the rows, or goes with the node as its unit does, tells no sample.
    keys = [n for n in table.names if n not in table.places or n in kept or role_by_name(n)]
    keys = [name for name in keys if name not in (node, value) and levels(table, name) < rows]
    keys = [n for n in keys if n in kept or levels(table, n, node) > levels(table, node)]
    nodes = Codes([node])
    column, sample = nodes.of(whole), codes(whole, *keys)
    cell = sample * len(nodes.seen) + column
    order = np.argsort(cell, kind="stable")
    repeat = np.empty_like(cell)
    repeat[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    _, first, row = np.unique(sample * len(cell) + repeat, return_index=True, return_inverse=True)
    check_held(len(first) * len(nodes.seen))
    values = np.full((len(first), len(nodes.seen)), np.nan)
    values[row, column] = whole.column(value)
    notes = table.notes
    notes.add(f"read a long table, with the nodes in {quote(node)} and their {quote(value)}")
    if repeat.any():
        notes.add("matched the repeated values of different nodes in the order of the file")
    side = {n: np.array([*map(as_label, whole.column(n)[first])], object) for n in keys}
    labels = tuple(own[node] for own in nodes.labels())
    return Table(values, side, labels, notes=notes, is_upright=True)


def responses(table: Table, place: str, chosen: Labels) -> list[Piece]:
    """H and any standard errors of it, if each row holds one node's response to another."""
    texts, measures = [name for name in table.side if name], _measures(table)
    pushed = _named(texts, _PUSHED)
    if len(pushed) != 1 or len(measures) != 1:
        return []
    sources = {*table.column(pushed[0])}
    shared = {name: len(sources & {*table.column(name)}) for name in texts if name not in pushed}
    others = [name for name, count in shared.items() if 2 * count > len(sources)]
    errors, spreads, trials = (_named(table.places, own) for own in (_ERRORS, _SPREADS, _TRIALS))
    if len(others) != 1 or levels(table, *pushed, *others) < np.sum(table.column(pushed[0]) != ""):
        return []
    if not (errors or spreads or "responding" in words(others[0])):
        if _named(pushed, {"source", "from"}):
            raise InvalidInputError(
                "this is a list of edges, and not of measurements. If it holds responses, head "
                "its columns stimulated and responding."
            )
        return []
    whole = _whole(table, pushed[0])
    ends = [[*map(as_label, whole.column(name))] for name in (*others, *pushed)]
    labels = tuple(dict.fromkeys(ends[1] + ends[0]))
    labels = chosen if chosen and {*chosen} < {*labels} else labels
    check_node_count(count := len(labels))
    measured = [whole.column(measures[0])]
    if errors or (spreads and trials):
        variance = whole.column((errors or spreads)[0]) ** 2
        is_known = variance > 0
        known = variance[is_known] if is_known.any() else np.array([np.nan])
        usual = known.clip(max=np.quantile(known, WINSORISED)).mean()
        if not errors:  # A few trials say little of their spread (Smyth, 2004).
            size = np.fmax(whole.column(trials[0]), 1)
            own = is_known * (size - 1)
            variance = (own * np.nan_to_num(variance) + PRIOR_TRIALS * usual) / (own + PRIOR_TRIALS)
            variance /= size
            table.notes.add("drew each pair's spread towards the usual one")
        measured.append(np.sqrt(np.where(variance > 0, variance, usual)))
    elif spreads:
        table.notes.add(f"did not use {quote(spreads[0])}, since no column counts the trials")
    matrices = np.full((len(measured), count + 1, count + 1), np.nan)  # The last is for all others.
    matrices[:, positions(labels, ends[0]), positions(labels, ends[1])] = measured
    return [Piece(place, count, labels, table.notes, own[:-1, :-1]) for own in matrices]
