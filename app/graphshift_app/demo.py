"""The whole service at work on a problem whose answer is known."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from graphshift.client import Client
from graphshift.jobs.settings import Settings
from graphshift.simulate import edge_f1, filter_error, random_graph, shift_error, simulate
from graphshift_app.server import Server

NODES, DENSITY = 12, 0.12  # Few enough edges to read on one screen.
PROCESSES, SAMPLES = 5, 10_000  # The paper's experiment.


def run_demo(seed: int) -> Iterator[str]:
    """The lines of the report, each as soon as it is known."""
    truth = simulate(
        random_graph(nodes=NODES, density=DENSITY, seed=seed), "fir", PROCESSES, SAMPLES, seed=seed
    )
    yield f"Simulated {PROCESSES} processes of {SAMPLES:,} samples on a network of {NODES} nodes."
    with _service() as url:
        yield f"Sending them to the service at {url}"
        result = Client(url).infer(truth.processes)
    true_shift = truth.shift / abs(truth.shift).max()
    yield f"\n{'edge':^10}{'true weight':>14}{'inferred':>12}"
    for source, target in np.argwhere((true_shift != 0).T | (result.shift != 0).T):
        weights = f"{true_shift[target, source]:14.3f}{result.shift[target, source]:12.3f}"
        yield f"{source:>3} -> {target:<3}{weights}"
    yield f"\nVerdict: {result.verdict}"
    yield from (f"  {reason.message}" for reason in result.reasons)
    yield (
        f"Edge F1 {edge_f1(result.shift, truth.shift):.3f}, "
        f"error in S {shift_error(result.shift, truth.shift):.1e}, "
        f"error in H {filter_error(result.filter, truth.filter):.1e}"
    )


@contextmanager
def _service() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Settings(port=0, data_dir=Path(folder), workers=1, log_level="error"))
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server.url
        finally:
            server.should_exit = True
            thread.join()
