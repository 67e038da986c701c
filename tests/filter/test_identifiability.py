from dataclasses import replace

import numpy as np
import pytest

from graphshift.errors import NotIdentifiableError
from graphshift.filter import check_design, fit_filter
from graphshift.simulate import filter_error
from tests.filter.cases import NODES, dense_roots, diagonal_roots, draw_filter, measure, pair

H = draw_filter()
ROOTS = dense_roots()


@pytest.mark.parametrize(
    ("processes", "words"),
    [
        (measure(H, ROOTS[:1]), "One process"),
        (measure(H, [ROOTS[0]] * 3), "identical or proportional"),
        (measure(H, [k * ROOTS[0] for k in (1, 2, 30)]), "identical or proportional"),
        (
            measure(H, [ROOTS[0] @ (np.eye(NODES) + 1e-3 * r) for r in ROOTS], 10_000),
            "proportional",
        ),
        (
            measure(H, [np.c_[np.arange(NODES) != 2] * r for r in ROOTS]),
            r"never excite 1 .* node 2",
        ),
        (measure(H, [np.diag(1.0 + (np.arange(NODES) == k)) for k in range(14)]), "nodes 14, 15"),
        ([replace(p, input_covariance=None) for p in measure(H, ROOTS)], "no input_covariance"),
        (measure(H, ROOTS, NODES), "fewer samples"),
        (measure(0 * H, ROOTS), "constant"),
        (measure(H - H.mean(axis=0), ROOTS[:2]), "average referencing"),
        ([pair(H, ROOTS[0][:, :10], 500)], "never excite 6"),
    ],
)
def test_data_that_cannot_determine_the_filter_are_refused_with_the_cause(processes, words):
    with pytest.raises(NotIdentifiableError, match=words):
        fit_filter(processes)


@pytest.mark.parametrize(
    ("roots", "open_signs"), [(ROOTS, 0), (ROOTS[:2], NODES - 1), (diagonal_roots(), NODES - 1)]
)
def test_a_design_tells_its_open_signs(roots, open_signs):
    design = check_design([r @ r.T for r in roots], [10**6] * len(roots))
    assert design.open_signs == open_signs
    assert filter_error(fit_filter(measure(H, roots, 10**6)).filter, H) < 0.02


def test_a_refusal_holds_the_positions_at_fault_and_takes_any_labels():
    with pytest.raises(NotIdentifiableError) as refusal:
        fit_filter(measure(H, [np.c_[np.arange(NODES) != 2] * r for r in ROOTS]))
    assert refusal.value.nodes == (2,)
    labels = [f"{{nodes}} at node {k + 1}" for k in range(NODES)]
    assert "(at node '{nodes} at node 3')" in refusal.value.labelled(labels).detail


def test_a_process_is_called_by_its_label():
    first, *rest = measure(H, ROOTS)
    with pytest.raises(NotIdentifiableError, match=r"^heat shock has no input_covariance"):
        fit_filter([*rest, replace(first, label="heat shock", input_covariance=None)])
