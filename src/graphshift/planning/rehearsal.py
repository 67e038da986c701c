"""What the inputs would show of networks like the guessed one, without sampling or fitting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, log_ndtr

from graphshift.aliases import Array, Indices
from graphshift.fit.power import expected_z_scores
from graphshift.model.families import Family, Heat, Iir, Polynomial
from graphshift.planning.patches import patch_size, patches, visibility
from graphshift.planning.records import PlanOptions
from graphshift.simulate.signals import COEFFICIENT_RANGE

NETWORKS = 101  # Their needs may differ tenfold, so a steady median takes this many.
WEAKEST = 2000  # Only so many of the weakest edges can bear on whether all pass.


@dataclass(frozen=True)
class Rehearsal:
    """How hard one network is to measure."""

    edge_samples: float
    """With these, there are even odds that every edge passes its test."""
    audible: float
    """The share of signal in an output direction, on average; the rest is sensor noise."""


def rehearse(covariances: Sequence[Array], guess: PlanOptions) -> Iterator[Rehearsal]:
    """One rehearsal for each of `NETWORKS` random networks and filters."""
    rng, nodes = np.random.default_rng(guess.seed), len(covariances[0])
    whole = [c for c in covariances if c.any()]  # A process without input shows no edge.
    size, patch_edges = patch_size(nodes, len(whole), guess.density)
    edges = max(round(guess.density * nodes * (nodes - 1)), 1)
    cut = float(chdtri(1, max(guess.false_edge_risk / nodes**2, np.finfo(float).tiny)))
    visible = visibility(whole, guess.noise)
    for family, inputs in zip(_filters(guess, rng), patches(whole, size, rng), strict=False):
        at, weights = _edges(size, patch_edges, guess, rng)
        shift = np.zeros((size, size))
        shift[at] = weights
        try:
            with np.errstate(all="ignore"):
                z_scores, audible = measure(inputs, shift, family, guess.noise)
        except np.linalg.LinAlgError:  # The filter does not exist, or overflows.
            yield Rehearsal(np.inf, 1.0)
            continue
        if size < nodes:
            # The patch shows what surroundings do to an edge. Faint edges stand for faint ones.
            lone = weights * visibility(inputs, guess.noise)[at]
            surroundings = (z_scores / lone)[np.argsort(lone)]
            at, weights = _edges(nodes, edges, guess, rng)
            like = np.arange(edges) * patch_edges // edges
            z_scores = np.sort(weights * visible[at]) * surroundings[like]
        yield Rehearsal(samples_to_pass(z_scores, cut), audible)


def measure(
    covariances: Sequence[Array], shift: Array, family: Family, noise: float
) -> tuple[Array, float]:
    """The z-score of each edge from one sample of each process, and the audible share."""
    filter = family.filter(shift)
    pooled = np.mean(covariances, axis=0)
    signal = np.linalg.eigvalsh(filter @ pooled @ filter.T).clip(min=np.finfo(float).tiny)
    variance = noise**2 * signal.mean()
    z_scores = expected_z_scores(covariances, shift, family, variance)
    return z_scores, float(np.mean(signal / (signal + variance)))


def samples_to_pass(z_scores: Array, cut: float) -> float:
    """The P with prod_e Phi(z_e sqrt(P) - sqrt(cut)) = 1/2.

    >>> round(samples_to_pass(np.array([0.5]), cut=25.0))
    100
    """
    weakest, z_scores = z_scores.min(), np.sort(z_scores)[:WEAKEST]
    if not 0 < weakest < np.inf:
        return np.inf

    def log_odds(reach: float) -> float:
        margins = z_scores / weakest * reach - np.sqrt(cut)
        return float(log_ndtr(margins).sum() + np.log(2))

    # The weakest edge must at least reach the cut, and 10 standard errors past it none fails.
    return float(brentq(log_odds, np.sqrt(cut) - 1, np.sqrt(cut) + 10) / weakest) ** 2


def _edges(
    nodes: int, count: int, guess: PlanOptions, rng: np.random.Generator
) -> tuple[tuple[Indices, Indices], Array]:
    """Random entries off the diagonal, in row order, and their weights, whose mean is 1."""
    chosen = np.sort(rng.choice(nodes * (nodes - 1), count, replace=False))
    rows, others = np.divmod(chosen, nodes - 1)
    weights = rng.uniform(guess.weakest_edge, 1, count) * 2 / (1 + guess.weakest_edge)
    return (rows, others + (others >= rows)), weights


def _filters(guess: PlanOptions, rng: np.random.Generator) -> Iterator[Family]:
    """The simulator's filters, with each coefficient spread evenly over its range."""
    levels = np.interp(np.arange(NETWORKS) + 0.5, [0, NETWORKS], COEFFICIENT_RANGE)
    for drawn in rng.permuted(np.tile(levels, (guess.order + 1, 1)), axis=1).T:
        if guess.filter_family == "polynomial":
            powers = np.arange(len(drawn))
            yield Polynomial(guess.coupling**powers if guess.coupling else drawn)
        elif guess.filter_family == "iir":
            yield Iir(np.array([1, guess.coupling or drawn[0]]))
        else:
            yield Heat(np.array([1, -(guess.coupling or drawn[0])]))
