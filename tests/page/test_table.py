"""From one table, and what its columns are, to a job."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from scipy.signal import lfilter

from benchmarks.browser import DRAWN
from tests.page.user import arrows, button, cells, download, drop, named


def screen():
    """Pushes on the chain raf -> mek -> erk, in two cell lines, with a column that is no node."""
    rng, rows = np.random.default_rng(0), 1600
    pushed = np.arange(rows) % 4
    raf, mek, erk = (rng.normal(size=(rows, 3)) + 3 * (pushed[:, None] == [1, 2, 3])).T
    is_mutant = np.arange(rows) >= rows / 2
    mek += np.where(is_mutant, 0.9, 0.4) * raf
    frame = {
        "ko": np.array(["wt", "raf", "mek", "erk"])[pushed],
        "line": np.where(is_mutant, "mutant", "parent"),
        "raf": raf,
        "mek": mek,
        "erk": erk + 0.7 * mek,
        "size": rng.normal(size=rows),
        "depth": rng.normal(size=rows),
    }
    return pd.DataFrame(frame).round(3)


def test_a_table_shows_its_rows_and_roles_and_each_change_reaches_the_job(page, server):
    table = screen()
    page.goto(server)
    page.get_by_text("Known input statistics").click()
    drop(page, {"screen.csv": table.to_csv(index=False)})
    expect(page.get_by_role("radio", name="Perturbations")).to_be_checked()
    assert cells(page.locator(".preview"))[0] == [*map(str, table.iloc[0])]
    roles = page.locator(".preview option:checked")
    expect(roles).to_have_text(["What was perturbed", "Condition", *["Node"] * 5])
    page.get_by_label("Role of line").select_option("Not used")
    expect(page.locator(".read")).to_contain_text("4 conditions")

    nodes = page.get_by_label("Node labels").get_by_role("listitem")
    page.get_by_label("Role of size").select_option("Not used")
    expect(nodes).to_have_text(["raf", "mek", "erk", "depth"])
    page.get_by_label("Role of depth").select_option("Adjust for it")
    expect(nodes).to_have_text(["raf", "mek", "erk"])
    page.get_by_label("Role of line").select_option("Compare its groups")
    page.get_by_text("More options").click()
    page.get_by_label("Add to tier 1").select_option("raf")
    page.get_by_label("Add to tier 2").select_option("erk")
    page.get_by_label("Values that mean a gap").fill("-999; n.d.")
    button(page, "Infer the network").click()

    page.locator(DRAWN).wait_for()
    assert arrows(page) == {("raf", "mek"), ("mek", "erk")}
    assert [row[0] for row in cells(page.locator(".differences"))] == ["raf → mek"]
    python = page.get_by_label("Python call")
    for argument in (
        'table="screen.csv"',
        'nodes=["raf","mek","erk"]',
        'covariates=["depth"]',
        'by="line"',
        'missing_values=["-999", "n.d."]',
        'tiers=[["raf"], ["erk"]]',
    ):
        expect(python).to_contain_text(argument)
    held, together = [], page.locator(".predict").element_handle()
    page.route("**/view?group=*", lambda route: held.append(route))
    with page.expect_request("**/view?group=*"):
        page.get_by_label("Group to show").select_option("mutant")
    page.get_by_label("Node to move").select_option("erk")  # The last view works meanwhile.
    expect(page.locator(".edges")).to_contain_text("Causes of erk")
    held[0].continue_()
    together.wait_for_element_state("hidden")
    expect(page.locator(".edges tbody tr").first).to_contain_text(re.compile(r"rafmek0\.[89]"))
    page.get_by_label("Node to move").select_option("raf")
    button(page, "Predict").click()
    assert cells(page.locator(".predict"))[0][0] == "mek"
    assert float(cells(page.locator(".predict"))[0][1]) > 0.8  # Of the mutant alone.
    exported = pd.read_csv(download(page, "Edges (CSV)")).set_index("source")
    assert exported.weight["raf"] > 0.8


def test_a_file_for_each_condition_can_say_what_was_perturbed(page, stage):
    stage.visit(page)
    page.get_by_text("Perturbations", exact=True).click()
    drop(page, {name: text for name, text in named().items() if name.startswith("y")})
    expect(page.get_by_role("alert")).to_contain_text("Say what was perturbed")
    page.get_by_label("Perturbed in y2.csv").fill("a, b")
    button(page, "Infer the network").click()
    expect(page.locator(".title")).to_contain_text("Perturbations")
    button(page, "Cancel").click()
    for process in ('"y1.csv", targets=[])', '"y2.csv", targets="a, b")'):
        expect(page.get_by_label("Python call")).to_contain_text(process)


def test_what_libreoffice_saved_reads_the_same_as_a_workbook_and_as_text(page, stage):
    stage.visit(page)
    shown = []
    for path in sorted(Path(__file__).with_name("libreoffice").iterdir()):
        page.locator("input[multiple]").set_input_files(path)
        expect(page.locator(".read")).to_contain_text("Read 3 nodes, 4 conditions")
        expect(page.get_by_label("Node labels")).to_have_text("rafmekΔerk")
        shown.append(cells(page.locator(".preview")))
        button(page, "Clear").click()
    text, workbook = shown
    assert text == workbook


def test_rows_that_follow_each_other_are_offered_as_a_series_in_the_words_of_the_form(page, stage):
    walk = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(500, 3)), axis=0)
    stage.visit(page)
    drop(page, {"lab.csv": pd.DataFrame(walk, columns=[*"abc"]).to_csv(index=False)})
    expect(page.locator(".files .repair")).to_contain_text("choose “A time series”")
    page.get_by_text("A time series", exact=True).click()
    expect(page.locator(".read")).to_contain_text("499 transitions")
