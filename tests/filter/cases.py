"""Measurements with a known filter."""

import numpy as np

from graphshift.data.dataset import Condition
from graphshift.simulate import random_filter, random_graph
from graphshift.simulate.signals import sample_covariance

NODES = 16


def draw_filter(kind="fir", graph="erdos_renyi", nodes=NODES, seed=0):
    return random_filter(
        random_graph(graph, nodes, 3 / nodes, weighted=True, seed=seed), kind, 2, seed
    )


def dense_roots(count=5, nodes=NODES, seed=0):
    return list(np.random.default_rng(seed).standard_normal((count, nodes, nodes)))


def diagonal_roots(count=5, nodes=NODES, seed=0):
    return [np.diag(d) for d in np.random.default_rng(seed).uniform(0.3, 1.4, (count, nodes))]


def measure(h, roots, samples=None, noise=0.0, seed=0):
    """Inputs with covariance `root @ root.T`; `noise` is relative to the typical output."""
    rng = np.random.default_rng(seed)
    sigma = noise * np.sqrt(np.mean([np.sum((h @ root) ** 2) for root in roots]) / len(h))
    counts = samples if isinstance(samples, list) else [samples] * len(roots)
    measured = []
    for root, count in zip(roots, counts, strict=True):
        output = np.hstack([h @ root, sigma * np.eye(len(h))])
        covariance = sample_covariance(output, count, rng) if count else output @ output.T
        measured.append(
            Condition(input_covariance=root @ root.T, covariance=covariance, samples=count)
        )
    return measured


def pair(h, root, samples, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    x = root @ rng.standard_normal((root.shape[1], samples))
    y = h @ x
    y += noise * y.std() * rng.standard_normal(y.shape)
    joint, n = np.cov(np.vstack([y, x])), len(h)
    return Condition(
        covariance=joint[:n, :n],
        input_covariance=joint[n:, n:],
        cross_covariance=joint[:n, n:],
        samples=samples,
    )


def signed_error(estimate, truth):
    return np.linalg.norm(estimate - truth) / np.linalg.norm(truth)
