"""What the tests of every experiment ask of a result."""

import numpy as np
from scipy.linalg import expm

import graphshift
from graphshift.simulate import edge_f1, shift_error


def solve(experiment, infer=graphshift.infer, **options):
    data = {name: getattr(experiment, name) for name in ("filter", "series")}
    return infer(experiment.processes, **data, **experiment.options | options)


def codes(result):
    return {reason.code for reason in result.reasons}


def message(result, code):
    return next(reason.message for reason in result.reasons if reason.code == code)


def assert_recovered(result, truth, error=0.05):
    assert result.verdict == "reliable", result.reasons
    assert edge_f1(result.shift, truth) == 1
    assert shift_error(result.shift, truth) < error
    assert not any(edge.direction_open for edge in result.edges)


def assert_model_holds(result, tolerance=1e-9):
    """The reported filter is the reported function of the reported shift."""
    c, s = result.filter_model.coefficients, result.shift
    h = {
        "polynomial": lambda: sum(own * np.linalg.matrix_power(s, k) for k, own in enumerate(c)),
        "iir": lambda: np.linalg.inv(c[0] * np.eye(len(s)) + c[1] * s),
        "heat": lambda: c[0] * expm(c[1] * s),
    }[result.filter_model.family]()
    assert np.linalg.norm(h - result.filter) <= tolerance * np.linalg.norm(result.filter)
