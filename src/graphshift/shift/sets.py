"""The set of shifts that the user's options and labels describe."""

import numpy as np

from graphshift.aliases import Mask
from graphshift.errors import InvalidInputError
from graphshift.model.sets import KINDS, ShiftSet
from graphshift.options import Options


def shift_set(nodes: tuple[str, ...], options: Options) -> ShiftSet:
    """The set that the options describe, over these nodes."""
    kind = KINDS[options.shift_type]
    undirected = kind.symmetric or options.input_model == "white"
    if undirected and options.symmetric is False:
        cause = "shift_type normalized_laplacian" if kind.symmetric else "input_model white"
        raise InvalidInputError(f"options: {cause} is undirected, so symmetric cannot be false.")
    symmetric = undirected or options.symmetric is True
    forbidden = _mask(nodes, options.forbidden_edges, "forbidden_edges", symmetric)
    forbidden |= _against_tiers(nodes, options, symmetric)
    required = _mask(nodes, options.required_edges, "required_edges", symmetric)
    for target, source in np.argwhere(forbidden & required):
        raise InvalidInputError(
            f"options: the edge {nodes[source]!r} to {nodes[target]!r} is both forbidden and "
            "required. Remove it from one list."
        )
    loop_required = bool(required.diagonal().any())
    if loop_required and options.self_loops is False:
        raise InvalidInputError(
            "options: required_edges holds a self-loop, but self_loops is false."
        )
    self_loops = options.self_loops is True or loop_required
    return ShiftSet(kind, options.signed is True, symmetric, self_loops, forbidden, required)


def _positions(nodes: tuple[str, ...], labels: tuple[str, ...], option: str) -> list[int]:
    for label in set(labels) - set(nodes):
        raise InvalidInputError(f"options, {option}: no node is labelled {label[:80]!r}.")
    position = {label: index for index, label in enumerate(nodes)}
    return [position[label] for label in labels]


def _mask(
    nodes: tuple[str, ...], edges: tuple[tuple[str, str], ...], option: str, symmetric: bool
) -> Mask:
    ends = _positions(nodes, tuple(label for edge in edges for label in edge), option)
    mask = np.zeros((len(nodes), len(nodes)), dtype=bool)
    mask[ends[1::2], ends[::2]] = True
    return mask | mask.T if symmetric else mask


def _against_tiers(nodes: tuple[str, ...], options: Options, symmetric: bool) -> Mask:
    """The edges that the tiers rule out. A node in no tier is free."""
    if symmetric and len(options.tiers) > 1:
        raise InvalidInputError("options: tiers order the nodes, but this network is undirected.")
    tier = np.full(len(nodes), np.nan)
    for rank, labels in enumerate(options.tiers):
        at = _positions(nodes, labels, "tiers")
        for k in np.array(at, dtype=int)[~np.isnan(tier[at])]:
            raise InvalidInputError(f"options, tiers: {nodes[k][:80]!r} is in two tiers.")
        tier[at] = rank
    within = (tier[:, None] == tier) & ~np.eye(len(nodes), dtype=bool)
    return np.asarray((tier[:, None] < tier) | (within & (not options.within_tiers)))
