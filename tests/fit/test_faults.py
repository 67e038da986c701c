"""Each fault is modelled and named when it is there, and not otherwise."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import faults
from graphshift import Process, infer
from graphshift.model.low_rank import common_factors, sharing
from graphshift.simulate import edge_f1, random_graph, simulate

CODES = {
    "sensor_gains",
    "drifting_gains",
    "standardised",
    "hidden_cause",
    "saturation",
    "log_scale",
}


def noted(result):
    return {note.code for note in result.notes} & CODES


@pytest.mark.parametrize(
    ("fault", "kind", "code"),
    [
        (faults.gains, "fir", "sensor_gains"),
        (faults.drift, "iir", "drifting_gains"),
        (faults.standardised, "fir", "standardised"),
        (faults.saturating, "fir", "saturation"),
        (faults.log_normal, "iir", "log_scale"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_of_the_sensors_costs_no_edge(fault, kind, code):
    drawn = faults.draw(fault, kind, seed=3)
    result = infer(drawn.processes)
    assert edge_f1(result.shift, drawn.shift) == 1
    assert code in noted(result)
    assert "hidden_cause" not in noted(result)


@pytest.mark.parametrize("kind", ["fir", "iir"])
@pytest.mark.parametrize("fault", [faults.hidden, faults.hidden_beside_pairs])
def test_hidden_causes_add_no_edge_and_their_nodes_are_named(fault, kind):
    drawn = faults.draw(fault, kind, seed=3)
    result = infer(drawn.processes)
    assert edge_f1(result.shift, drawn.shift) == 1
    assert faults.named_causes(result) == set(drawn.shared)


def test_the_network_among_the_measured_nodes_is_found():
    drawn = faults.draw(faults.unmeasured, "iir", seed=3)
    result = infer(drawn.processes)
    assert edge_f1(result.shift, drawn.shift) > 0.85
    assert noted(result) == {"hidden_cause"}


def test_a_cause_that_goes_with_the_paired_inputs_adds_no_edge():
    rng, shift = np.random.default_rng(0), 0.6 * np.roll(np.eye(8), 1, axis=0)
    h, processes = np.linalg.inv(np.eye(8) - shift), []
    for _ in range(5):
        inputs = rng.standard_normal((1000, 8))
        cause = inputs @ rng.normal(0, 0.2, 8) + rng.standard_normal(1000)
        outputs = (inputs + np.outer(cause, np.eye(8)[1] + np.eye(8)[5])) @ h.T
        outputs += 0.05 * rng.standard_normal(outputs.shape)
        processes.append(Process(inputs=inputs, observations=outputs))
    result = infer(processes)
    assert edge_f1(result.shift, shift) == 1
    assert faults.named_causes(result) == {1, 5}


def test_only_the_sensor_with_the_wrong_gain_is_named():
    def one_gain(shift, h, rng):
        h[4] *= 1.4
        return faults.Drawn(faults.known(h, rng), shift)

    result = infer(faults.draw(one_gain, "fir", seed=3).processes)
    (note,) = (note for note in result.notes if note.code == "sensor_gains")
    assert note.nodes == ("4",)
    assert "1.4" in note.message or "1.39" in note.message


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("kind", ["fir", "iir"])
def test_sound_data_get_no_note(kind, noise):
    shift = random_graph(nodes=12, density=0.15, weighted=True, seed=1)
    assert not noted(infer(simulate(shift, kind, noise=noise, seed=2).processes))


@pytest.mark.parametrize("seed", range(5))
def test_heavy_tails_are_no_fault(seed):
    rng = np.random.default_rng(seed)
    processes = [
        Process(
            input_covariance=np.diag(3 * own**2), observations=own * rng.standard_t(3, (3000, 5))
        )
        for own in rng.uniform(0.3, 1.4, (5, 5))
    ]
    assert not noted(infer(processes))


def test_swapped_inputs_are_not_explained_away():
    shift = random_graph(nodes=12, density=0.15, seed=1)
    first, second, *rest = simulate(shift, "iir", observations=False, seed=2).processes
    swapped = [
        replace(first, input_covariance=second.input_covariance),
        replace(second, input_covariance=first.input_covariance),
    ]
    result = infer([*swapped, *rest])
    assert result.verdict == "doubtful"
    assert not noted(result) & {"hidden_cause", "drifting_gains"}


def test_noise_that_spreads_through_the_network_is_no_common_cause():
    h, rng = np.linalg.inv(np.eye(9) - 0.7 * np.eye(9, k=-1)), np.random.default_rng(0)
    own = h * rng.uniform(0.2, 1, 9) @ h.T + np.diag(rng.uniform(0.1, 0.3, 9))
    cause = h @ np.array([0, 1, 0, 0, 1, 0, 0, 0, -1])
    assert not common_factors(own, h, 5000).size
    loadings = common_factors(own + np.outer(cause, cause), h, 5000)
    assert np.argwhere(sharing(np.linalg.solve(h, loadings))).tolist() == [[0, 1], [0, 4], [0, 8]]
