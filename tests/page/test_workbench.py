"""What a user does with a result, and the planner."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from benchmarks.browser import made_up
from graphshift.estimate import FitTest, Reason
from graphshift.record import Edge
from tests.page.user import arrows, button, cells, download, drop, graded, listed, named


def test_the_slider_goes_down_to_the_candidates_and_the_figure_follows(page, stage):
    stage.show(page, graded())
    expect(page.locator(".banner")).to_contain_text("conditions, the network predicts 60%")
    expect(page.locator(".notes")).to_contain_text("Hidden cause. Something drives both.n1x")
    assert cells(page.locator(".edges"))[1] == ["n1", "", "n2", "0.500", "0.010", ">99%", "2"]
    told = page.locator(".confidence output")
    page.get_by_label("Confidence").press("Home")
    page.keyboard.press("ArrowRight")
    expect(told).to_contain_text("1 edge, least chance >99%")
    assert arrows(page) == {("n1", "n2")}
    page.keyboard.press("End")
    expect(told).to_have_text("5 edges (2 candidates), least chance 20%. Expected false: 1.2")
    assert arrows(page) == {("n1", "n2"), ("n2", "n10"), ("x", "n1"), ("x", "n2")}

    page.get_by_label("Choose a node").select_option("n2")
    expect(page.locator(".edges .side")).to_have_text(["Causes of n2", "Effects of n2"])
    assert listed(page) == [("n1", "n2"), ("x", "n2"), ("n2", "n10")]
    texts = {*ElementTree.parse(download(page, "SVG")).getroot().itertext()}
    assert "Causes and effects of n2: 3 edges, 0.8 expected to be false" in texts
    button(page, "Show the listed edges").click()
    assert listed(page) == [("n1", "n2"), ("n2", "n10")]


def test_a_move_is_predicted_and_the_next_targets_are_ranked(page, stage):
    result = graded()
    stage.show(page, result)
    assert cells(page.locator(".targets"))[0][0] == result.next_targets()[0].node
    page.get_by_label("Node to move").select_option("n1")
    page.get_by_label("Change", exact=True).fill("2")
    page.keyboard.press("Enter")
    node, change, _ = cells(page.locator(".predict"))[0]
    assert node == "n2"
    assert float(change) == pytest.approx(result.predict({"n1": 2})["n2"].change, abs=0.006)


def test_known_edges_and_another_job_are_compared_edge_by_edge(page, stage):
    other = stage.queue(4)
    stage.finish(stage.claim(other), made_up(graded().nodes, [Edge("n1", "n2", 0.75)]))
    stage.show(page, graded())
    card = page.locator(".comparison")
    known = b"source,target\nn1,n2\nn10,n2\nx,n1\nx,y\n"
    card.locator("input").set_input_files({"name": "k.csv", "mimeType": "", "buffer": known})
    tabs = card.locator(".tabs button")
    expect(tabs).to_have_text(["Found: 1", "Reversed: 1", "Missed: 1", "New: 1"])
    expect(card).to_contain_text("1 node that only one side has, such as y")
    page.get_by_label("Confidence").press("ArrowRight")
    expect(tabs).to_have_text(["Found: 2", "Reversed: 1", "Missed: 0", "New: 1"])

    card.get_by_label("Compare with a job").select_option(index=1)
    button(card, "In both: 1").click()
    assert [row[:3] + row[4:5] for row in cells(card)] == [["n1 → n2", "In both", "0.500", "0.750"]]


def test_a_doubt_is_in_the_words_of_the_form_and_leads_back_to_it(page, stage):
    stage.show(page, graded())
    doubt = page.locator(".banner li")
    expect(doubt).to_contain_text("or name “How signals spread” and “Number of hops”.")
    doubt.get_by_role("link").first.click()
    expect(page.get_by_label("How signals spread")).to_be_focused()
    expect(page.locator("main")).to_contain_text("Add its files again")


def test_the_planner_says_what_a_design_needs(page, stage):
    covariances = {name: text for name, text in named().items() if name.startswith("cx")}
    stage.visit(page)
    page.get_by_role("link", name="Plan an experiment").click()
    page.get_by_label("Density of the network").fill("0.3")
    drop(page, {"cx1.csv": covariances["cx1.csv"]})
    button(page, "Plan the experiment").click()
    expect(page.locator(".banner h2")).to_have_text("Not identifiable: 1 process on 4 nodes")
    drop(page, covariances)
    button(page, "Plan the experiment").click()
    expect(page.locator(".banner")).to_contain_text("Identifiable: 3 processes on 4 nodesBudget")


def test_a_series_on_logarithms_that_fits_poorly_says_what_its_numbers_mean(page, stage):
    notes = (Reason("log_scale", "Logarithms were taken."),)
    poor = FitTest(9.0, 1e-9, False)
    stage.show(page, replace(graded(), experiments=("series",), notes=notes, fit_test=poor))
    expect(page.locator(".confidence output")).to_contain_text("0.1, if the model held")
    expect(page.locator(".predict")).to_contain_text("0.69 doubles a reading")
    expect(page.locator(".heat h2").last).to_have_text("One step in time, H")
    page.get_by_label("Figure", exact=True).select_option("All three")
    texts = {*ElementTree.parse(download(page, "SVG")).getroot().itertext()}
    assert "4 nodes: 3 edges, 0.1 expected to be false if the model held" in texts
    assert "One step in time, H" in texts
