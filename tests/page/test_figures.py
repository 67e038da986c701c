"""What the server works out for the page: rankings, comparisons and figures."""

import io
from dataclasses import replace
from itertools import combinations, permutations
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from benchmarks.browser import made_up, random_result
from graphshift.comparison import Status, compare
from graphshift.errors import InvalidInputError
from graphshift.io import Upload, read_known_edges
from graphshift.plotting import View, draw, picture
from graphshift.ranking import ranked_edges
from graphshift.record import Edge
from tests.page.user import HOSTILE, NAMES, graded

pytestmark = pytest.mark.filterwarnings("error")

BRAIN = made_up(NAMES, [Edge(*NAMES[:2], 1.0), Edge(*NAMES[1:3], -0.5)], graded().reasons)


def texts(result, **view):
    svg = ElementTree.fromstring(picture(result, "svg", View(**view)))
    return {text.strip() for text in svg.itertext()}


def statuses(*sides):
    return {(m.source, m.target): m.status for m in compare(*sides).edges}


def undirected():
    result = made_up("abc", [Edge(*ends, 1.0, confidence=0.9) for ends in ("ab", "ba")])
    chance = np.array([[0, 0.9, 0.3], [0.9, 0, 0], [0.3, 0, 0]])
    ones = np.ones((3, 3))
    return replace(result, confidence=chance, score=chance, weight=ones, std_error=ones)


def test_the_ranking_counts_each_link_once_with_its_whole_chance():
    ranked = ranked_edges(graded())
    assert [(e.source, e.target, e.listed) for e in ranked] == [
        *[("n1", "n2", True), ("n10", "x", True), ("n2", "n10", True)],
        *[("x", "n1", False), ("x", "n2", False)],
    ]
    assert [e.expected_false for e in ranked] == pytest.approx([0.001, 0.031, 0.071, 0.371, 1.171])
    both_ways = ranked_edges(undirected())
    assert [e.rank for e in both_ways] == [1, 1, 2, 2]
    assert [e.expected_false for e in both_ways] == pytest.approx([0.1, 0.1, 0.8, 0.8])


def test_an_open_or_undirected_link_matches_either_direction():
    assert statuses(graded(), [("x", "n10"), ("n1", "n1"), ("n1", "n2"), ("n2", "n1")]) == {
        ("x", "n10"): "found",
        ("n1", "n2"): "found",
        ("n2", "n1"): "missed",
        ("n2", "n10"): "new",
    }
    assert statuses(undirected(), [("b", "a")]) == {("b", "a"): "found"}
    assert statuses(undirected(), [("b", "c")]) == {("b", "c"): "missed", ("a", "b"): "new"}
    assert statuses(made_up("abc", [Edge("b", "a", 1)]), undirected()) == {("b", "a"): "found"}
    loop = made_up("ab", [Edge("a", "b", 1), Edge("b", "a", 2)])
    assert statuses(loop, [("a", "b")]) == {("a", "b"): "found", ("b", "a"): "new"}
    assert {*statuses(graded(), graded()).values()} == {"found"}
    with pytest.raises(InvalidInputError, match="share no pair of nodes"):
        compare(graded(), [("N1", "N2")])


PAIRS = st.sets(st.sampled_from([*permutations("abcd", 2)]), min_size=1)


@settings(derandomize=True, deadline=None, database=None)
@given(PAIRS, PAIRS)
def test_a_comparison_accounts_for_each_edge_of_either_side_once(own, known):
    edges = [Edge(*pair, weight) for weight, pair in enumerate(sorted(own), 1)]
    told = statuses(made_up("abcd", edges), known)
    having = {
        status: {pair for pair in told if told[pair] == status} for status in get_args(Status)
    }
    assert having["found"] == own & known
    assert having["missed"] | having["reversed"] == known - own
    assert having["new"] | {pair[::-1] for pair in having["reversed"]} == own - known
    assert not having["new"] & {pair[::-1] for pair in having["reversed"]}


def test_known_edges_may_come_in_a_workbook():
    edges = pd.DataFrame({"target": [2, 3], "source": ["a", "b"], "weight": [1, 0]})
    edges.to_excel(file := io.BytesIO(), index=False)
    assert read_known_edges(Upload("known.xlsx", file)) == [("a", "2")]


def test_a_figure_has_whole_labels_a_title_a_legend_and_its_doubt():
    shown = texts(BRAIN, panel="network", title="brain $1$")
    assert {*NAMES, "brain $1$", "negative weight", "Doubtful result: weak edges"} <= shown
    chosen = texts(replace(BRAIN, verdict="reliable"), panel="network", node=NAMES[0])
    assert chosen & {*NAMES} == {*NAMES[:2]}
    assert not any("Doubtful" in text for text in chosen)


def test_a_dense_network_shows_its_strongest_arrows_and_says_so():
    (axes,) = draw(random_result(20, 350), Figure(), View("network")).axes
    assert axes.get_title() == "20 nodes: 350 edges; the 300 strongest arrows are drawn"
    assert len(axes.patches) == 300


def test_a_clipped_colour_scale_says_so():
    note = "Clipped: the diagonal reaches 6.44"
    assert {note, *NAMES} <= texts(
        replace(BRAIN, shift=BRAIN.shift + 6.44 * np.eye(4)), panel="shift"
    )
    assert not any("Clipped" in text for text in texts(BRAIN, panel="shift"))


def test_letters_are_drawn_from_an_installed_font_or_else_written_as_their_codes():
    unheard_of = "\U0010fffd"  # For private use.
    result = made_up([*NAMES, *HOSTILE, unheard_of, "\x01"], [])
    assert {"额叶", "[U+10FFFD]"} <= texts(result, panel="network")
    pdf = picture(result, "pdf")
    assert b"/CIDFontType2" in pdf
    assert b"/Type3" not in pdf


def test_no_label_of_a_crowded_network_covers_another_or_leaves_the_figure():
    figure = draw(random_result(40, 90), Figure(), View("network", "A title"))
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == 40
    boxes += [figure.axes[0].title.get_window_extent(), figure.texts[0].get_window_extent()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


@pytest.mark.parametrize(
    ("query", "status", "start"),
    [
        ("format=png&panel=residuals", 200, b"\x89PNG"),
        ("format=pdf&panel=filter&node=x", 200, b"%PDF"),
        ("node=y", 422, b'{"code":"invalid_input'),
        ("group=y", 422, b'{"code":"invalid_input'),
    ],
)
def test_the_route_draws_or_says_why_not(stage, query, status, start):
    job_id = stage.queue(4)
    stage.finish(stage.claim(job_id), graded())
    reply = stage.http.get(f"/v1/jobs/{job_id}/figure?{query}")
    assert (reply.status_code, reply.content[: len(start)]) == (status, start)
