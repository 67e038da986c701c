"""From faults of recording to `infer`: each gives the right network, or names its cause."""

from dataclasses import replace

import numpy as np
import pytest

import graphshift
from graphshift.errors import NotIdentifiableError
from graphshift.simulate import diffuse, random_graph
from graphshift.simulate.experiments import Design, run_experiment

NODES = tuple("abcdefgh")
SHIFT = random_graph("erdos_renyi", len(NODES), 0.2, seed=3)
EXPERIMENTS = ["known", "paired", "independent", "white", "series"]


def infer(name, edit, only=None):
    """The result after `edit` of the outputs, of all processes or of one; and the true network."""
    run = run_experiment(name, SHIFT, Design(samples=20_000), seed=1)
    if run.series is not None:
        return graphshift.infer(series=edit(run.series), nodes=NODES), run.true_shift
    for k, process in enumerate(run.processes):
        if only in (None, k):
            outputs = edit(process.observations)
            inputs = None if process.inputs is None else process.inputs[: len(outputs)]
            run.processes[k] = replace(process, observations=outputs, inputs=inputs)
    return graphshift.infer(run.processes, nodes=NODES, **run.options), run.true_shift


FAULTS = {
    "'d' is constant": lambda y: np.c_[y[:, :3], np.full(len(y), 0.1), y[:, 4:]],
    "'d' is a duplicate of 'b'": lambda y: np.c_[y[:, :3], y[:, 1], y[:, 4:]],
    "'h' is a duplicate of 'a'": lambda y: np.c_[y[:, :7], 32 - 1.8 * y[:, 0]],
    "average-referenced": lambda y: (y - y.mean(axis=1, keepdims=True)).round(3),
    "fewer samples|6 samples of 8 nodes": lambda y: y[:6],
}


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if name != "white"])
@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_of_recording_is_named(name, cause):
    with pytest.raises(NotIdentifiableError, match=cause):
        infer(name, FAULTS[cause])


def test_a_fault_in_one_process_names_that_process():
    with pytest.raises(NotIdentifiableError, match="In process 3, the node 'd' is constant"):
        infer("known", FAULTS["'d' is constant"], only=2)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_offset_gives_the_network_of_centred_data(name):
    centred, truth = infer(name, lambda y: y - y.mean(axis=0))
    shifted, _ = infer(name, lambda y: y + 1e4 * np.arange(1, 9))
    assert np.array_equal(shifted.shift - np.diag(shifted.shift.diagonal()) != 0, truth != 0)
    np.testing.assert_allclose(shifted.shift, centred.shift, atol=1e-5)


def test_a_node_that_the_filter_keeps_silent_is_no_fault():
    shift = np.roll(np.eye(8), 1, axis=0)
    shift[0], shift[1, 7] = 0, 1  # Nothing drives node 0, and H has no multiple of I.
    result = graphshift.infer(diffuse(shift + 0.5 * shift @ shift, 5, 20_000, seed=0))
    assert result.verdict == "reliable"
    assert np.array_equal(result.shift != 0, shift != 0)
