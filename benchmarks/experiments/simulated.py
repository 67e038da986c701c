"""The tables of simulated problems."""

from collections.abc import Callable

import networkx as nx
from numpy.random import Generator

from benchmarks.experiments import draws, peers
from benchmarks.experiments.draws import connected, graph
from benchmarks.experiments.tables import (
    EXACT,
    Bench,
    Draw,
    exact_share,
    median_f1,
)
from graphshift.aliases import Array
from graphshift.experiments import run_experiment
from graphshift.simulate.trials import Design


def _standard(name: str, shift: Callable[[Generator], Array] = graph, **design: object) -> Draw:
    """The experiment that `graphshift simulate` writes."""
    return lambda rng: run_experiment(name, shift(rng), Design(**design), rng)


def known_inputs(bench: Bench) -> None:
    bench.ours("Directed, M = 3", lambda rng: draws.known(rng, graph(rng), 3), 20)
    for count in (1, 2):
        bench.ours(
            f"Undirected, M = {count}",
            lambda rng, count=count: draws.known(rng, connected(rng), count, symmetric=True),
            20,
        )
    bench.print("Known input covariances")


def means_and_pairs(bench: Bench) -> None:
    draw = _standard("paired", lambda rng: graph(rng, 50), samples=500, noise=0.01)
    f1 = median_f1(bench.ours("Pairs, N = 50, P = 500, 1% noise", draw, 20))
    bench.target("Pairs: median F1 at least 0.99", f"{f1:.3f}", f1 >= EXACT)
    bench.ours("Pairs, P = 30, 1% noise", _standard("paired", samples=30, noise=0.01), 20)
    bench.ours("25 means alone", lambda rng: draws.means(rng, graph(rng), 25, False), 20)
    bench.ours("2 means with covariances", lambda rng: draws.means(rng, graph(rng), 2, True), 20)
    bench.print("Means and pairs")


def known_filter(bench: Bench) -> None:
    for kind in ("fir", "iir"):
        bench.ours(f"{kind.upper()}, exact", _standard("filter", kind=kind), 20)
        bench.ours(
            f"{kind.upper()}, 3 decimals",
            lambda rng, kind=kind: draws.rounded_filter(rng, graph(rng), kind, 3),
            20,
        )
        bench.ours(f"{kind.upper()}, 1% noise", _standard("filter", kind=kind, noise=0.01), 20)
    bench.print("A known filter")


def independent(bench: Bench) -> None:
    def beside_peers(setting: str, draw: Draw, graphs: int) -> float:
        scores = bench.ours(setting, draw, graphs)
        bench.peer("DirectLiNGAM", peers.lingam_answers, draw, 4)
        bench.peer("DAGMA", peers.dagma_answers, draw, 4)
        return exact_share(scores)

    share = beside_peers("Cycles, M = 5", _standard("independent", samples=5000), 100)
    bench.target("Independent: F1 at least 0.99 in 90%", f"{share:.0%}", share >= 0.9)
    beside_peers("The peers' assumptions", draws.unchanging, 4)
    for setting, broken in {
        "M = 3": {"conditions": 3},
        "M = 2": {"conditions": 2},
        "One hidden cause": {"hidden": True},
        "6 inputs change alike": {"alike": 6},
    }.items():
        bench.ours(setting, lambda rng, own=broken: draws.independent(rng, graph(rng), **own), 20)
    bench.print("Independent inputs")


def white(bench: Bench) -> None:
    for setting, samples, wanted in (("Exact", None, 0.98), ("P = 100,000", 100_000, 0.9)):

        def draw(rng: Generator, samples: int | None = samples) -> draws.Trial:
            return draws.white(rng, connected(rng), samples)

        share = exact_share(bench.ours(setting, draw, 100))
        bench.peer("Graphical lasso", peers.lasso_answers, draw, 10)
        claim = f"White, {setting}: F1 at least 0.99 in {wanted:.0%}"
        bench.target(claim, f"{share:.0%}", share >= wanted)
    bench.ours("IIR, P = 100,000", lambda rng: draws.white(rng, connected(rng), 10**5, "iir"), 20)
    for name, regular in (("Ring", nx.cycle_graph(20)), ("4 x 5 grid", nx.grid_2d_graph(4, 5))):
        shift = nx.to_numpy_array(regular)
        bench.ours(f"{name}, P = 100,000", lambda rng, s=shift: draws.white(rng, s, 10**5), 20)
    bench.print("White inputs")
