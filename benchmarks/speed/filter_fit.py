"""The filter fit against equation (6) in pymanopt."""

from collections.abc import Iterator, Sequence
from functools import cache
from statistics import median

import numpy as np

from benchmarks.harness import BASELINE_LIMIT, Row, Timing, measure
from graphshift.aliases import Array
from graphshift.data.dataset import Condition
from graphshift.filter import fit_filter
from graphshift.simulate import Simulation, filter_error, random_graph, simulate

TARGET_RATIO = 100
TARGET_ERROR = 0.05
GRAPHS = 3


def pymanopt_filter(processes: Sequence[Condition], solver: str = "TrustRegions") -> Array:
    """Equations (6) and (7) as the paper states them, with exact derivatives, from U_m = I.

    Trust regions is the one solver of pymanopt that comes near the true filter.
    """
    import pymanopt

    def power(stack: Array, exponent: float) -> Array:
        values, vectors = np.linalg.eigh(stack)
        return (vectors * np.abs(values)[:, None] ** exponent) @ vectors.mT

    left = power(np.array([p.output_covariance for p in processes]), 0.5)
    right = power(np.array([p.input_covariance for p in processes]), -0.5)
    count, nodes = left.shape[:2]
    manifold = pymanopt.manifolds.Stiefel(nodes, nodes, k=count)

    def spread(rotations: Array) -> Array:
        filters = left @ rotations @ right
        return filters - filters.mean(axis=0)

    def gradient(rotations: Array) -> Array:
        return 2 * left @ spread(rotations) @ right

    wrap = pymanopt.function.numpy(manifold)
    problem = pymanopt.Problem(
        manifold,
        wrap(lambda rotations: np.sum(spread(rotations) ** 2)),
        euclidean_gradient=wrap(gradient),
        euclidean_hessian=wrap(lambda rotations, change: gradient(change)),
    )
    optimizer = getattr(pymanopt.optimizers, solver)(verbosity=0)
    rotations = optimizer.run(problem, initial_point=np.tile(np.eye(nodes), (count, 1, 1))).point
    return (left @ rotations @ right).mean(axis=0)


def graphshift_filter(processes: Sequence[Condition]) -> Array:
    return fit_filter(processes).filter


def simulated(nodes: int, seed: int) -> Simulation:
    """Five processes of 10,000 samples on an Erdos-Renyi graph; FIR and IIR by turns."""
    shift = random_graph("erdos_renyi", nodes, 4 / nodes, seed=seed)
    return simulate(shift, "iir" if seed % 2 else "fir", observations=False, seed=seed)


def draw(nodes: int, seed: int) -> tuple[list[Condition], Array]:
    truth = simulated(nodes, seed)
    processes = [
        Condition(
            input_covariance=p.input_covariance,
            covariance=p.output_covariance,
            samples=p.samples,
        )
        for p in truth.processes
    ]
    return processes, truth.filter


@cache
def time_pymanopt(nodes: int, seed: int, limit: float) -> Timing:
    """Once for each problem: the whole job is set against the same run."""
    return measure(pymanopt_filter, draw(nodes, seed)[0], warm_up=(draw(5, 0)[0],), limit=limit)


def rows(quick: bool = False, limit: float = BASELINE_LIMIT) -> Iterator[Row]:
    warm_up = (draw(5, 0)[0],)
    for nodes in (32,) if quick else (32, 100):
        cases = [draw(nodes, seed) for seed in range(1 if quick else GRAPHS)]
        ours = [measure(graphshift_filter, p, warm_up=warm_up) for p, _ in cases]
        peers = [time_pymanopt(nodes, seed, limit) for seed in range(len(cases))]
        ratio = median(peer.seconds / own.seconds for own, peer in zip(ours, peers, strict=True))
        error = max(filter_error(own.value, h) for own, (_, h) in zip(ours, cases, strict=True))
        own, peer = (
            sorted(runs, key=lambda t: t.seconds)[len(runs) // 2] for runs in (ours, peers)
        )
        bound = "over " if peer.stopped else ""
        yield Row(
            work=f"Filter fit, N = {nodes}, M = 5",
            ours=f"{own}, H error {error:.3f}",
            baseline=f"pymanopt trust regions: {peer}",
            ratio=f"{bound}{ratio:.0f}",
            target=f"{TARGET_RATIO}, H error under {TARGET_ERROR}",
            met=ratio >= TARGET_RATIO and error < TARGET_ERROR,
        )
