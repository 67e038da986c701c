"""A result opens in the tools that people use, and labels stay text there."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.io

from graphshift import Result
from graphshift.errors import InvalidInputError
from graphshift.estimate import FilterModel, FitTest, Reason
from graphshift.io import MEDIA_TYPES, export
from graphshift.record import Edge, Residuals

NODES = ("=1+1", "01", '<b>é,"$x^$', "alone")
SHIFT = np.zeros((4, 4))
SHIFT[1, 0], SHIFT[2, 1] = 1.0, -0.25
RESULT = Result(
    nodes=NODES,
    filter=np.asfortranarray(np.eye(4) + SHIFT / 3),
    shift=SHIFT,
    edges=(Edge(*NODES[:2], 1.0, 0.01, 1e-9), Edge(*NODES[1:3], -0.25, direction_open=True)),
    filter_model=FilterModel("polynomial", (1.0, np.float64(1 / 3))),
    residuals=Residuals((0.1, 0.2), 1e-4, None),
    fit_test=FitTest(3.0, 1e-5, passed=np.False_),
    verdict="doubtful",
    reasons=(Reason("poor_fit", "The model does not fit."),),
    provenance={"repairs": ["dropped 2 rows"], "options": {"order": np.int64(1)}},
)
EMPTY = replace(RESULT, edges=(), shift=0 * SHIFT, fit_test=None)


@pytest.mark.parametrize("result", [RESULT, EMPTY], ids=["edges", "none"])
@pytest.mark.parametrize("suffix", ["json", "npz"])
def test_a_saved_result_loads_whole(result, suffix, tmp_path):
    result.save(tmp_path / f"r.{suffix}")
    loaded = Result.load(tmp_path / f"r.{suffix}")
    for name, value in vars(result).items():
        np.testing.assert_equal(getattr(loaded, name), value)


def test_json_and_npz_hold_what_the_manual_says():
    document = json.loads(export(RESULT, "json"))
    assert document["shift"][1][0] == 1
    assert document["edges"][0].items() >= {"source": "=1+1", "target": "01", "weight": 1}.items()
    arrays = np.load(io.BytesIO(export(RESULT, "npz")))
    assert tuple(arrays["nodes"]) == NODES
    assert np.array_equal(arrays["filter"], RESULT.filter)


def test_a_formula_stays_text_in_the_edge_table_and_a_weight_stays_a_number():
    rows = list(csv.DictReader(io.StringIO(export(RESULT, "csv").decode("utf-8-sig"))))
    assert [(row["source"], row["target"], row["weight"]) for row in rows] == [
        ("'=1+1", "01", "1.0"),
        ("01", NODES[2], "-0.25"),
    ]


def test_graphs_point_from_cause_to_effect():
    for graph in (RESULT.to_networkx(), nx.read_graphml(io.BytesIO(export(RESULT, "graphml")))):
        assert tuple(graph) == NODES
        assert np.array_equal(nx.to_numpy_array(graph).T, SHIFT)
        assert graph.edges[NODES[1:3]]["direction_open"] is True


def test_mat_opens():
    variables = scipy.io.loadmat(io.BytesIO(export(RESULT, "mat")), simplify_cells=True)
    assert tuple(variables["nodes"]) == NODES
    assert np.array_equal(variables["shift"], SHIFT)
    assert list(variables["edges"]["weight"]) == [1, -0.25]


def test_frames():
    assert RESULT.to_pandas()[["source", "weight"]].values.tolist() == [["=1+1", 1], ["01", -0.25]]
    assert RESULT.to_pandas("shift").loc["01", "=1+1"] == 1
    assert list(EMPTY.to_pandas()) == list(RESULT.to_pandas())


def test_a_result_without_edges_exports_too():
    assert all(export(EMPTY, format) for format in {*MEDIA_TYPES, "svg"} - {"candidates"})


def test_summaries_lead_with_the_verdict_and_escape_labels():
    assert repr(RESULT).startswith("Doubtful: 2 edges among 4 nodes")
    assert all(text in repr(RESULT) for text in ("poor_fit", "dropped 2 rows", "=1+1    ->  01"))
    assert "&lt;b&gt;" in RESULT._repr_html_()
    assert "<b>" not in RESULT._repr_html_()


def test_the_picture_shows_labels_as_typed(tmp_path):
    figure = RESULT.plot()
    assert tuple(text.get_text() for text in figure.axes[0].texts) == NODES
    assert np.array_equal(figure.axes[1].images[0].get_array(), SHIFT)
    RESULT.save(tmp_path / "r.PNG")
    assert (tmp_path / "r.PNG").read_bytes().startswith(b"\x89PNG")


def test_wrong_files_are_refused(tmp_path):
    with pytest.raises(InvalidInputError, match=r"one of \.json"):
        RESULT.save(tmp_path / "r.docx")
    with pytest.raises(InvalidInputError, match="not a readable npz or JSON result"):
        Result.load(Path(__file__))
