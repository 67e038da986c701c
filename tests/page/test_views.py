"""The views of a result."""

import io
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib.image
import numpy as np
from playwright.sync_api import expect

from benchmarks.browser import LAPTOP, made_up, random_result, with_confidence
from benchmarks.cluster import until
from graphshift.estimate import Reason
from graphshift.io import MEDIA_TYPES
from graphshift.record import Edge
from tests.page.user import (
    HOSTILE,
    NAMES,
    arrows,
    button,
    click_in_network,
    download,
    graph,
    listed,
    tab_to,
)

SMALL = made_up(
    ["n1", "n2", "n10", "x"],
    [
        Edge("n1", "n2", 0.5, 0.01, 1e-3),
        Edge("n2", "n10", -1.0, 0.02, 1e-9),
        Edge("n10", "x", 0.25, 0.03, 0.0, direction_open=True),
    ],
    [Reason("weak_edges", "Measure more.")],
)


def assert_chosen(page, cause, effect, weight):
    """In the table, the network and both heat maps."""
    expect(page.locator(".edges tr.chosen td.node")).to_have_text([cause, effect])
    assert arrows(page, "above") == {(cause, effect)}
    page.mouse.move(0, 0)
    expect(page.locator(".heat .readout").first).to_have_text(f"{cause} → {effect}: {weight}")
    expect(page.locator(".heat .readout").last).to_contain_text(f"{cause} → {effect}: ")
    expect(page.locator(".marks rect")).to_have_count(4)


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_verdict_leads_and_one_choice_shows_in_every_view(page, stage):
    stage.show(page, SMALL)
    lead = page.locator("main .stack > *").first
    expect(lead.get_by_role("heading")).to_have_text("Doubtful: 3 edges among 4 nodes")
    expect(lead.get_by_role("listitem")).to_have_text("Measure more. weak_edges")
    assert arrows(page) == {("n1", "n2"), ("n2", "n10")}
    box = page.locator(".pair").bounding_box()
    assert box["y"] + box["height"] <= LAPTOP["height"]
    expect(page.get_by_label("The misfit of each process: 0.021, 0.034, 0.018")).to_be_visible()

    click_in_network(page, 0, 1)
    assert_chosen(page, "n1", "n2", "0.500")
    page.locator(".edges tbody tr").first.click()
    assert_chosen(page, "n2", "n10", "−1.00")  # noqa: RUF001

    # S[1][0] is in the second row and the first column, and it is the one that is painted blue.
    raster = page.locator(".map image").first
    picture = matplotlib.image.imread(io.BytesIO(raster.screenshot()))
    cell = len(picture) / 4
    red, _, blue, *_ = picture[int(1.5 * cell), int(0.5 * cell)]
    assert blue - red > 0.3
    raster.click(position={"x": 0.5 * cell, "y": 1.5 * cell})
    assert_chosen(page, "n1", "n2", "0.500")

    click_in_network(page, 1)
    expect(page.locator(".edges mark")).to_have_text(["n2", "n2"])
    assert graph(page, "cy.nodes('.chosen').map((n) => n.data('label'))", "above") == ["n2"]
    expect(page.locator(".heat .readout").first).to_contain_text("n2 → n2")


def test_the_keyboard_alone_sorts_searches_and_chooses(page, stage):
    stage.show(page, SMALL)
    press = page.keyboard.press
    tab_to(page, page.locator(".frame"))
    zoom, pan = graph(page, "[cy.zoom(), cy.pan().x]")
    press("ArrowLeft")
    assert graph(page, "cy.pan().x") > pan
    press("+")
    assert graph(page, "cy.zoom()") > zoom

    tab_to(page, page.get_by_role("searchbox"))
    assert listed(page) == [("n2", "n10"), ("n1", "n2"), ("n10", "x")]
    page.keyboard.type("N10")
    assert listed(page) == [("n2", "n10"), ("n10", "x")]
    press("Backspace")
    assert listed(page) == [("n1", "n2")]
    press("Backspace")
    tab_to(page, page.locator(".edges th button").first)
    press("Enter")
    assert [cause for cause, _ in listed(page)] == ["n1", "n2", "n10"]
    press("Enter")
    assert [cause for cause, _ in listed(page)] == ["n10", "n2", "n1"]

    tab_to(page, button(page, "n1 to n2"))
    press("Space")
    assert_chosen(page, "n1", "n2", "0.500")
    tab_to(page, page.locator(".map").first)
    press("ArrowDown")
    press("ArrowRight")
    assert_chosen(page, "n2", "n10", "−1.00")  # noqa: RUF001
    press("Escape")
    expect(page.locator(".marks rect, .edges tr.chosen")).to_have_count(0)


def test_the_view_is_fitted_again_only_when_its_frame_changes(page, stage):
    stage.show(page, SMALL)
    page.locator(".frame").press("ArrowLeft")
    pan = graph(page, "cy.pan().x")
    assert graph(page, "cy.resize().pan().x") == pan
    page.set_viewport_size({"width": 500, "height": 800})
    until(lambda: graph(page, "cy.pan().x") != pan)


def test_hostile_labels_stay_text_in_the_views_and_the_downloads(page, stage):
    nodes = [*HOSTILE, "\x01\ufffe"]
    ring = list(zip(nodes, [*nodes[1:], nodes[0]], strict=True))
    reason = Reason(HOSTILE[0], HOSTILE[1])
    stage.show(page, made_up(nodes, [Edge(*pair, 1.0) for pair in ring], [reason]))
    assert set(listed(page)) == set(ring)
    drawn = graph(page, "cy.nodes().map((node) => node.style('label'))")
    assert [(s[:8], s[-7:]) for s in drawn[:-1]] == [(s[:8], s[-7:]) for s in HOSTILE]
    expect(page.locator(".banner li")).to_have_text(f"{reason.message} {reason.code}")
    for k, label in enumerate(HOSTILE, 1):
        page.get_by_label("Choose a node").select_option(index=k)
        assert page.locator(".edges mark").all_text_contents() == [label, label]
    assert page.locator("main img, main script").count() == 0
    assert fits_the_width(page)

    page.keyboard.press("Escape")
    assert {*HOSTILE[:5]} <= {*ElementTree.parse(download(page, "SVG")).getroot().itertext()}
    exports = page.locator(".downloads .groups > div").first.get_by_role("button")
    job = page.url.partition("#")[2]
    formats = [format for format in MEDIA_TYPES if format != "candidates"]
    for name, format in zip(exports.all_text_contents(), formats, strict=True):
        served = stage.http.get(f"/v1{job}/result", params={"format": format}).raise_for_status()
        assert download(page, name).stat().st_size == len(served.content)


def test_a_result_without_edges_says_so_on_a_narrow_screen(page, stage):
    page.set_viewport_size({"width": 400, "height": 800})
    stage.show(page, made_up(["a", "b"], [], SMALL.reasons))
    expect(page.locator(".banner h2")).to_have_text("Doubtful: no edge among 2 nodes")
    expect(page.locator(".edges tbody")).to_have_text("The result lists no edge.")
    assert fits_the_width(page)


def test_a_link_that_is_listed_both_ways_counts_once(page, stage):
    both = [Edge(*ends, 1.0, direction_open=True) for ends in ("ab", "ba")]
    stage.show(page, made_up(["a", "b"], both, SMALL.reasons))
    expect(page.locator(".banner")).to_contain_text("The direction of 1 link is open")
    assert arrows(page) == set()
    stage.show(page, made_up(["a", "b"], [Edge(*ends, -0.00123) for ends in ("ab", "ba")]))
    expect(page.locator(".banner h2")).to_have_text("Reliable: 1 undirected edge among 2 nodes")
    assert page.locator(".edges td").evaluate_all(
        "(all) => all.every((td) => td.scrollWidth <= td.clientWidth)"
    )


def test_a_crowded_network_is_drawn_whole_in_a_small_document(page, stage):
    result = with_confidence(random_result(300, 900), np.zeros((300, 300)))
    stage.show(page, result)
    assert graph(page, "[cy.nodes().length, cy.edges().length]") == [300, 900]
    assert page.locator("main *:not(option)").count() < 1000
    strongest = sorted(result.edges, key=lambda edge: -edge.weight)
    button(page, "Next").click()
    assert listed(page) == [(edge.source, edge.target) for edge in strongest[12:24]]

    page.locator(".frame").hover()
    pan = graph(page, "cy.pan().x")
    page.mouse.down()
    page.mouse.move(500, 400, steps=2)
    page.mouse.up()
    moved = graph(page, "cy.pan().x")
    assert moved < pan
    click_in_network(page, 299)
    own = {(e.source, e.target) for e in result.edges if "gene 299" in (e.source, e.target)}
    expect(page.locator(".pager")).to_contain_text(f"{len(own)} edges at gene 299")
    assert arrows(page, "above") == own
    assert graph(page, "cy.pan().x") == moved
    page.get_by_label("Confidence").fill("700")
    until(lambda: graph(page, "cy.edges().length") == 700)


def test_long_labels_stay_apart_and_legible_and_clipped_colours_say_so(page, stage):
    nodes = [f"Left_hemisphere_{part}_association_cortex" for part in ("frontal", "parietal")]
    result = made_up([*nodes, *NAMES], [Edge(*nodes, 1.0)])
    page.set_viewport_size({"width": 400, "height": 800})
    stage.show(page, replace(result, shift=result.shift + 6.44 * np.eye(6)))
    card = page.get_by_role("region", name="Direct effects, S")
    ticks = card.locator("[aria-label='y-axis tick label'] text")
    expect(ticks).to_have_text([*nodes, *NAMES])
    frame = card.locator("svg").bounding_box()
    for box in (tick.bounding_box() for tick in ticks.all()):
        assert box["height"] >= 9
        assert box["x"] >= frame["x"]
    assert graph(page, "cy.nodes().map((node) => node.style('label'))") == [*nodes, *NAMES]
    expect(card).to_contain_text("≥ 1.0")
    expect(card).to_contain_text("the diagonal reaches 6.44")
    assert fits_the_width(page)


def test_candidates_do_not_tangle_the_listed_edges(page, stage):
    nodes = [f"n{k}" for k in range(12)]
    chain = made_up(nodes, [Edge(*pair, 1.0, confidence=1.0) for pair in pairwise(nodes)])
    doubts = 0.4 * (np.random.default_rng(0).random((12, 12)) < 0.3)
    stage.show(page, with_confidence(chain, doubts))
    places = np.array(graph(page, "cy.nodes().map((n) => [n.position('x'), n.position('y')])"))
    assert abs(np.sign(places[2:, 0] - places[:-2, 0]).sum()) == 10  # From one side to the other.
