"""Shifts of every type with a known filter, and the programs as the paper writes them."""

import cvxpy as cp
import numpy as np
from scipy.sparse.csgraph import connected_components

from graphshift.options import Options
from graphshift.shift import recover_shift
from graphshift.shift.sets import shift_set
from graphshift.simulate import random_filter, random_graph

# Every kind of set, as the options that ask for it.
SETS = {
    "adjacency": {},
    "symmetric": {"symmetric": True},
    "signed": {"signed": True},
    "laplacian": {"shift_type": "laplacian"},
    "symmetric_laplacian": {"shift_type": "laplacian", "symmetric": True},
    "normalized_laplacian": {"shift_type": "normalized_laplacian"},
    "random_walk": {"shift_type": "random_walk"},
}


def graph(nodes=10, seed=0, *, symmetric=False, signed=False, density=0.3):
    """A weighted, strongly connected graph with a mutual pair, so that (9) is well posed."""
    rng = np.random.default_rng(seed)
    kind = "undirected" if symmetric else "erdos_renyi"
    while True:
        a = random_graph(kind, nodes, density, weighted=True, signed=signed, seed=rng)
        if connected_components(a != 0, connection="strong")[0] == 1 and (a * a.T).any():
            return a


def known(options, seed=0, *, nodes=10, noise=0.0, kind="fir"):
    """A shift of the set that the options describe, and its filter with relative noise."""
    shift_type = options.get("shift_type", "adjacency")
    symmetric = options.get("symmetric") or shift_type == "normalized_laplacian"
    s = graph(nodes, seed, symmetric=symmetric, signed=options.get("signed", False))
    degrees = s.sum(axis=1)
    if shift_type == "laplacian":
        s = np.diag(degrees) - s
    elif shift_type == "normalized_laplacian":
        s = np.eye(nodes) - s / np.sqrt(np.outer(degrees, degrees))
    elif shift_type == "random_walk":
        s = s / degrees[:, None]
    h = random_filter(s / np.linalg.norm(s, 2), kind, seed=seed)
    return s, perturb(h, noise, symmetric=symmetric)


def perturb(h, noise, *, symmetric=False):
    error = np.random.default_rng(99).standard_normal(h.shape)
    error = error + error.T if symmetric else error
    return h + noise * np.linalg.norm(h) / np.linalg.norm(error) * error


def shifts(nodes, **options):
    return shift_set(tuple(map(str, range(nodes))), Options(**options))


def recover(h, options=None, **arguments):
    return recover_shift(h, shifts(len(h), **(options or {})), **arguments)


def commutator(h, s):
    return np.linalg.norm(h @ s - s @ h)


COSTS = {
    "l1": lambda s: cp.sum(cp.abs(s)),
    "frobenius": lambda s: cp.norm(s, "fro"),
    "max": lambda s: cp.max(cp.abs(s)),
}


def plain(h, options, cost, epsilon, extra=lambda s: []):
    """The optimum of (10) with the first column pinned. With no cost, the smallest epsilon.

    A normalised Laplacian is solved for I - S, whose scale is restored afterwards.
    """
    shift_type = options.get("shift_type", "adjacency")
    s = cp.Variable(h.shape)
    edges = cp.multiply(1 - np.eye(len(h)), -s if shift_type == "laplacian" else s)
    constraints = extra(s)
    if options.get("symmetric") or shift_type == "normalized_laplacian":
        constraints.append(cp.upper_tri(s - s.T) == 0)
    if shift_type == "laplacian":
        sums = cp.sum(s, axis=1)
        constraints.append(sums >= 0 if options.get("self_loops") else sums == 0)
    else:
        constraints.append(cp.diag(s) >= 0 if options.get("self_loops") else cp.diag(s) == 0)
    if options.get("signed"):
        constraints.append(h[1:, 0] @ s[1:, 0] == np.abs(h[1:, 0]).max())
    elif shift_type == "random_walk":
        constraints += [s >= 0, cp.sum(s, axis=1) == 1]
    else:
        constraints += [edges >= 0, cp.sum(edges[:, 0]) == 1]
    residual = cp.norm(h @ s - s @ h, "fro")
    if cost is None:
        problem = cp.Problem(cp.Minimize(residual), constraints)
    else:
        bound = residual / epsilon <= 1 if epsilon else h @ s == s @ h
        problem = cp.Problem(cp.Minimize(cost(s)), [*constraints, bound])
    problem.solve(solver=cp.CLARABEL)
    assert problem.status == cp.OPTIMAL
    return problem.value, s.value
