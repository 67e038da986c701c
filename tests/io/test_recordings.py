"""From faults of recording to `infer`: each gives the right network, or names its cause."""

import re
from dataclasses import replace

import numpy as np
import pytest

import graphshift
from graphshift.errors import NotIdentifiableError
from graphshift.experiments import run_experiment
from graphshift.io import read_problem
from graphshift.simulate import diffuse, random_graph
from graphshift.simulate.trials import Design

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
}


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if name != "white"])
@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_of_recording_is_named(name, cause):
    with pytest.raises(NotIdentifiableError, match=cause):
        infer(name, FAULTS[cause])


@pytest.mark.parametrize("name", ["paired", "series"])
def test_fewer_samples_than_nodes_are_refused(name):
    with pytest.raises(NotIdentifiableError, match="fewer samples"):
        infer(name, lambda y: y[:6])


@pytest.mark.parametrize("name", ["known", "independent"])
def test_several_processes_of_a_few_samples_are_doubtful(name):
    assert infer(name, lambda y: y[:6])[0].verdict == "doubtful"


def test_a_fault_in_one_process_names_that_process():
    with pytest.raises(NotIdentifiableError, match="In process 3, the node 'd' is constant"):
        infer("known", FAULTS["'d' is constant"], only=2)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_offset_gives_the_network_of_centred_data(name):
    centred, truth = infer(name, lambda y: y - y.mean(axis=0))
    shifted, _ = infer(name, lambda y: y + 1e4 * np.arange(1, 9))
    assert np.array_equal(shifted.shift - np.diag(shifted.shift.diagonal()) != 0, truth != 0)
    np.testing.assert_allclose(shifted.shift, centred.shift, atol=1e-4)


def test_a_node_that_the_filter_keeps_silent_is_no_fault():
    shift = np.roll(np.eye(8), 1, axis=0)
    shift[0], shift[1, 7] = 0, 1  # Nothing drives node 0, and H has no multiple of I.
    result = graphshift.infer(diffuse(shift + 0.5 * shift @ shift, 5, 20_000, seed=0))
    assert result.verdict == "reliable"
    assert np.array_equal(result.shift != 0, shift != 0)


def with_cells(value, rows):
    def edit(outputs):
        outputs[rows, 3] = value
        return outputs

    return edit


@pytest.mark.parametrize("name", EXPERIMENTS)
@pytest.mark.parametrize("code", [-999, 99999, np.float32(-999.9)])
def test_a_placeholder_is_a_gap(name, code):
    rows = slice(3, None, 70)
    result, gaps = (infer(name, with_cells(value, rows))[0] for value in (code, np.nan))
    np.testing.assert_array_equal(result.shift, gaps.shift)
    assert "in sample 4, column 4" in " ".join(result.provenance["repairs"])


def test_a_measurement_that_happens_to_be_999_stays():
    counts = np.random.default_rng(0).poisson(1000, (2000, 3))
    assert (counts == 999).any()
    assert read_problem([{"observations": counts}]).processes[0].samples == 2000


def test_stimulating_one_node_at_a_time_is_not_wild():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((8000, 8)) * (1 + 30 * np.eye(8).repeat(1000, axis=0))
    outputs = inputs @ np.linalg.inv(np.eye(8) - SHIFT / 3).T + rng.normal(0, 0.1, inputs.shape)
    assert graphshift.infer([{"inputs": inputs, "observations": outputs}]).verdict == "reliable"


@pytest.mark.parametrize("name", ["paired", "series"])
def test_an_artefact_that_is_left_out_hides_no_edge(name):
    result, truth = infer(name, with_cells(-32768, 7000), only=0)
    assert np.array_equal(result.shift - np.diag(result.shift.diagonal()) != 0, truth != 0)


def test_an_artefact_that_can_hide_edges_is_located():
    result, _ = infer("known", with_cells(-32768, 7000), only=1)
    assert result.reasons[0].code == "wild_values"
    place, first, last = re.match(
        r"In (.*), the node 'd' .* samples ([\d,]+) to ([\d,]+)", result.reasons[0].message
    ).groups()
    assert place == "process 2"
    assert 5000 < int(first.replace(",", "")) <= 7000 < int(last.replace(",", "")) < 9000


def test_a_mode_that_drowns_the_rest_is_not_called_a_duplicate():
    ring = np.roll(np.eye(8), 1, axis=0)
    filter = np.linalg.inv(np.eye(8) - (1 - 1e-10) * ring)
    with pytest.raises(NotIdentifiableError, match="one mode is so much louder"):
        graphshift.infer(diffuse(filter, observations=False))
