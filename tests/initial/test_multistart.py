import numpy as np
import pytest

from graphshift.aliases import no_progress
from graphshift.constraints import settings_of
from graphshift.data.dataset import Condition, Dataset
from graphshift.errors import TimeLimitError
from graphshift.experiments.filter import KnownFilter
from graphshift.fit import multistart
from graphshift.fit.multistart import Exploration, Stop
from graphshift.initial.roots import partial_root, sparsest_root
from graphshift.options import Options
from graphshift.simulate import edge_f1, random_filter, random_graph, shift_error

NODES = 40


def exploration(h, tick=lambda: None, noise=1e-3):
    h = h + noise * h.std() * np.random.default_rng(0).standard_normal(h.shape)
    data = Dataset(nodes=tuple(map(str, range(len(h)))), conditions=(Condition(filter=h),))
    settings = settings_of(data.nodes, Options())
    moments, settings = KnownFilter().prepare(data, settings, no_progress)
    return Exploration(moments, settings, tick)


def graph(nodes=NODES, **options):
    return random_graph(nodes=nodes, density=3 / NODES, weighted=True, seed=1, **options)


def no_filter_of_a_network():
    h = random_filter(graph())
    return h * np.random.default_rng(2).lognormal(size=h.shape) + np.outer(h[0], h[1] + 1)


@pytest.mark.parametrize(
    ("shift", "kind", "order"),
    [
        (graph(), "fir", 2),
        (graph(), "fir", 3),
        (graph(), "iir", 1),
        (graph(), "heat", 1),
        (graph(signed=True), "fir", 2),
        (graph() + np.diag(np.arange(NODES) % 2), "fir", 2),
    ],
    ids=["quadratic", "cubic", "iir", "heat", "signed", "loops"],
)
def test_each_kind_of_network_is_found_within_the_budget_of_a_large_one(
    monkeypatch, shift, kind, order
):
    monkeypatch.setattr(multistart, "CHEAP", 0)
    search = exploration(random_filter(shift, kind, order, seed=4))
    search.run()
    assert search.best.test.passed
    assert edge_f1(search.best.model.shift, shift) == 1


def test_a_clear_fit_ends_the_search():
    search = exploration(random_filter(graph()))
    assert search.run() is Stop.SETTLED
    assert len(search.fits) == 1


def test_a_tiny_network_is_searched_on_for_rivals():
    search = exploration(random_filter(random_graph("ring", 5)))
    search.run()
    assert search.best.test.passed
    assert len({fit.model.support.tobytes() for fit in search.fits}) > 1


def test_data_that_fit_no_model_stop_at_the_budget_with_their_best_fit(monkeypatch):
    unbounded = exploration(no_filter_of_a_network())
    assert unbounded.run() is Stop.EXHAUSTED
    monkeypatch.setattr(multistart, "CHEAP", 0)
    search = exploration(no_filter_of_a_network())
    assert search.run() is Stop.BUDGET
    assert search.work < unbounded.work / 2
    assert not search.best.test.passed


def test_the_time_limit_ends_the_search_only_once_there_is_a_fit():
    def late():
        raise TimeLimitError("late")

    h = random_filter(random_graph("ring", 5))
    search = exploration(h, lambda: search.fits and late())
    assert search.run() is Stop.TIME_LIMIT
    assert search.fits == [search.best]
    with pytest.raises(TimeLimitError):
        exploration(h, late).run()


def test_a_polynomial_that_is_nearly_a_heat_filter_is_not_taken_for_one():
    shift = graph(20)
    search = exploration(np.eye(20) + 0.47 * shift + 0.13 * shift @ shift, noise=3e-3)
    search.run()
    assert search.best.model.family.name == "polynomial"
    assert edge_f1(search.best.model.shift, shift) == 1


@pytest.mark.parametrize("curvature", [0.2, -0.5, 0.8])
def test_the_sparsest_root_of_a_quadratic_is_its_acyclic_network(curvature):
    shift = random_graph("dag", 7, 0.25, weighted=True, seed=3)
    root = sparsest_root(0.7 * np.eye(7) + shift + curvature * shift @ shift)
    assert shift_error(root, shift) < 0.05


def test_the_partial_root_bears_paths_through_unmeasured_nodes():
    shift = random_graph("erdos_renyi", 14, 0.15, weighted=True, seed=3)
    seen = (shift + 2 * shift @ shift)[:12, :12] * ~np.eye(12, dtype=bool)
    assert edge_f1(seen, shift[:12, :12]) < 0.7
    assert edge_f1(1.0 * partial_root(seen), shift[:12, :12]) > 0.85
