"""Recovery where the data break the model in a common way: python -m benchmarks.faults."""

import argparse
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

import graphshift
from benchmarks.harness import print_table
from graphshift import Process
from graphshift.aliases import Array
from graphshift.model.wishart import sample_covariance
from graphshift.simulate import edge_f1, random_filter, random_graph

NODES, DENSITY, PROCESSES, SAMPLES = 14, 0.15, 5, 10_000
LEVELS, NEAR = (0.3, 0.6, 0.9), 0.1

Rng = np.random.Generator


@dataclass(frozen=True)
class Drawn:
    processes: list[Process]
    shift: Array
    shared: tuple[int, ...] = ()
    """The nodes that hidden causes drive."""


Fault = Callable[[Array, Array, Rng], Drawn]
"""Takes the true S and H to what a lab with this fault would hold."""


def known(h: Array, rng: Rng, causes: Array | None = None) -> list[Process]:
    """Sampled covariances. The columns of `causes` are the loadings of hidden inputs."""
    processes = []
    for root in rng.standard_normal((PROCESSES, len(h), len(h))):
        driven = h @ (root if causes is None else np.hstack([root, causes]))
        outputs = sample_covariance(driven, SAMPLES, rng)
        processes.append(
            Process(input_covariance=root @ root.T, output_covariance=outputs, samples=SAMPLES)
        )
    return processes


def _causes(nodes: int, rng: Rng) -> tuple[Array, tuple[int, ...]]:
    """Two causes of three nodes each, with half to all of the size of a node's own input."""
    loadings = np.zeros((nodes, 2))
    for column in loadings.T:
        column[rng.choice(nodes, 3, replace=False)] = rng.uniform(0.5, 1, 3)
    return loadings, tuple(np.flatnonzero(loadings.any(axis=1)).tolist())


def gains(shift: Array, h: Array, rng: Rng) -> Drawn:
    return Drawn(known(rng.lognormal(0, 0.25, (len(h), 1)) * h, rng), shift)


def _rescaled(shift: Array, h: Array, rng: Rng, units: Callable[[Array], Array]) -> Drawn:
    def divided(process: Process) -> Process:
        own = units(process.output_covariance)
        return replace(process, output_covariance=process.output_covariance / np.outer(own, own))

    return Drawn([divided(process) for process in known(h, rng)], shift)


def drift(shift: Array, h: Array, rng: Rng) -> Drawn:
    return _rescaled(shift, h, rng, lambda outputs: rng.lognormal(0, 0.05, len(outputs)))


def standardised(shift: Array, h: Array, rng: Rng) -> Drawn:
    return _rescaled(shift, h, rng, lambda outputs: np.sqrt(outputs.diagonal()))


def hidden(shift: Array, h: Array, rng: Rng) -> Drawn:
    loadings, shared = _causes(len(h), rng)
    return Drawn(known(h, rng, np.sqrt(len(h)) * loadings), shift, shared)


def hidden_beside_pairs(shift: Array, h: Array, rng: Rng) -> Drawn:
    loadings, shared = _causes(len(h), rng)
    inputs = rng.standard_normal((SAMPLES, len(h)))
    outputs = (inputs + rng.standard_normal((SAMPLES, 2)) @ loadings.T) @ h.T
    outputs += 0.1 * outputs.std() * rng.standard_normal(outputs.shape)
    return Drawn([Process(inputs=inputs, observations=outputs)], shift, shared)


def unmeasured(shift: Array, h: Array, rng: Rng) -> Drawn:
    """The last two nodes are left out, and every path through them becomes an edge."""
    seen, rest = slice(-2), slice(-2, None)
    processes = [
        replace(
            own,
            input_covariance=own.input_covariance[seen, seen],
            output_covariance=own.output_covariance[seen, seen],
        )
        for own in known(h, rng)
    ]
    paths = shift[seen, rest] @ (np.eye(2) + shift[rest, rest]) @ shift[rest, seen]
    return Drawn(processes, shift[seen, seen] + paths)


def _sensed(sensor: Callable[[Array, float, Rng], Array]) -> Fault:
    """`sensor` takes the outputs, and their root mean square over all processes, to readings."""

    def draw(shift: Array, h: Array, rng: Rng) -> Drawn:
        roots = rng.standard_normal((PROCESSES, len(h), len(h)))
        outputs = rng.standard_normal((PROCESSES, SAMPLES, len(h))) @ (h @ roots).mT
        processes = [
            Process(input_covariance=root @ root.T, observations=sensor(y, outputs.std(), rng))
            for root, y in zip(roots, outputs, strict=True)
        ]
        return Drawn(processes, shift)

    return draw


saturating = _sensed(lambda y, size, rng: size * np.tanh(y / size))
saturating_anew = _sensed(lambda y, size, rng: y.std() * np.tanh(y / y.std()))
log_normal = _sensed(lambda y, size, rng: np.exp(y / size))
counts = _sensed(lambda y, size, rng: rng.poisson(30 * np.exp(y / size / 2)))

BOTH = ("fir", "iir")
ROWS: tuple[tuple[str, Fault, tuple[str, ...], str, float | None], ...] = (
    ("Sensor gains off by 25%", gains, ("fir",), "sensor_gains", 0.97),
    ("Gains that drift by 5% between processes", drift, BOTH, "drifting_gains", None),
    ("Each process standardised on its own", standardised, BOTH, "standardised", None),
    ("Two hidden causes, known inputs", hidden, BOTH, "hidden_cause", 0.92),
    ("Two hidden causes, paired inputs", hidden_beside_pairs, BOTH, "hidden_cause", 0.92),
    ("2 of 14 nodes unmeasured", unmeasured, ("iir",), "hidden_cause", 0.92),
    ("2 of 14 nodes unmeasured", unmeasured, ("fir",), "hidden_cause", 0.92),
    ("Saturating sensors", saturating, BOTH, "saturation", 0.95),
    ("Saturating, with a range for each process", saturating_anew, BOTH, "saturation", 0.95),
    ("Log-normal readings", log_normal, BOTH, "log_scale", 0.95),
    ("Counts of about 30", counts, BOTH, "log_scale", 0.95),
)


def draw(fault: Fault, kind: str, seed: int, nodes: int = NODES) -> Drawn:
    """On an Erdos-Renyi graph, which is weighted for odd seeds."""
    rng = np.random.default_rng([seed, nodes])
    shift = random_graph("erdos_renyi", nodes, DENSITY, weighted=bool(seed % 2), seed=rng)
    return fault(shift, random_filter(shift, kind, 2, rng), rng)


def named_causes(result: graphshift.Result) -> set[int]:
    notes = (note for note in result.notes if note.code == "hidden_cause")
    return {result.nodes.index(label) for note in notes for label in note.nodes}


def _lines(args: argparse.Namespace, pairs: list[Array]) -> Iterator[tuple]:
    for name, fault, kinds, code, target in ROWS:
        if not name.startswith(tuple(args.only)):
            continue
        runs, started = [], time.process_time()
        for run in range(args.runs):
            drawn = draw(fault, kinds[run // 2 % len(kinds)], args.seed + run)
            result, apart = graphshift.infer(drawn.processes), ~np.eye(len(drawn.shift), dtype=bool)
            pairs.append(np.c_[result.confidence[apart], drawn.shift[apart] != 0])
            f1, named, shared = (
                edge_f1(result.shift, drawn.shift),
                named_causes(result),
                {*drawn.shared},
            )
            naming = 2 * len(named & shared) / (len(named) + len(shared)) if shared else np.nan
            is_noted = any(note.code == code for note in result.notes)
            runs.append((f1, is_noted, naming, result.verdict == "reliable" and f1 < 0.9))
        f1, noted, naming, wrong = np.mean(runs, axis=0)
        yield (
            *(name, ", ".join(kinds), f"{f1:.3f}", target or "", f"{noted:.0%}"),
            *("" if np.isnan(naming) else f"{naming:.2f}", round(wrong * len(runs))),
            f"{(time.process_time() - started) / len(runs):.1f} s",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--runs", type=int, default=20, help="for each row")
    parser.add_argument("--only", nargs="*", default=[""], help="the rows that start like this")
    args, pairs = parser.parse_args(), []
    print(f"Seed {args.seed}\n")
    header = ("Fault", "Filter", "Mean F1", "Target", "Noted", "Nodes named", "Wrongly reliable")
    print_table((*header, "Time"), _lines(args, pairs))
    confidence, is_edge = np.concatenate(pairs).T
    near = [is_edge[np.abs(confidence - level) < NEAR * 0.99] for level in LEVELS]
    print()
    print_table(
        ("Confidence near", "Pairs", "True"),
        ((level, len(own), f"{own.mean():.2f}") for level, own in zip(LEVELS, near, strict=True)),
    )


if __name__ == "__main__":
    main()
