"""From files to a job."""

import json
import subprocess
import sys

from playwright.sync_api import expect

from benchmarks.browser import DRAWN, KEY
from benchmarks.cluster import PATIENCE, clean_environment
from tests.page.user import (
    EDGES,
    HOSTILE,
    READ,
    arrows,
    button,
    drop,
    file_row,
    named,
    tab_to,
    write,
)


def test_dropped_files_give_their_network_and_calls_that_repeat_the_job(page, server, tmp_path):
    files = named("y {} it's;$(touch hacked).csv", "cx {} it's;$(touch hacked).csv")
    page.goto(server)
    drop(page, files)
    expect(page.locator(".read")).to_contain_text(READ)
    expect(page.get_by_label("Node labels").get_by_role("listitem")).to_have_text(list("abcd"))
    page.get_by_label("Can one node inhibit another?").select_option("No")
    page.get_by_text("More options").click()
    absent = page.get_by_role("group", name="Edges known to be absent")
    absent.get_by_label("Cause").select_option("b")
    absent.get_by_label("Effect").select_option("d")
    button(page, "Infer the network").click()
    expect(absent.get_by_label("Effect")).to_be_focused()  # The edge is not added yet.
    button(absent, "Add").click()
    button(page, "Infer the network").click()
    page.locator(DRAWN).wait_for()
    assert arrows(page) == EDGES

    shown = page.request.get(f"{page.url.replace('#', 'v1')}/result").json()
    assert shown["provenance"]["options"]["forbidden_edges"] == [["b", "d"]]
    curl, python = page.locator(".calls pre").all_text_contents()
    assert "signed=False" in python
    for command in (["sh", "-c", curl], [sys.executable, "-c", f"{python}\nresult.save('p.json')"]):
        folder = write(tmp_path, files)
        subprocess.run(command, cwd=folder, env=clean_environment(), check=True, timeout=PATIENCE)
    for name in ("result.json", "p.json"):
        again = json.loads((tmp_path / name).read_text())["provenance"]
        for part in ("options", "input_digest"):
            assert again[part] == shown["provenance"][part]
    assert not (tmp_path / "hacked").exists()


def test_the_example_runs_from_the_keyboard(page, server):
    page.goto(server)
    tab_to(page, button(page, "Run an example"))
    page.keyboard.press("Enter")
    expect(page.locator(".banner")).to_contain_text("Reliable: 24 edges among 16 nodes")
    expect(page.locator(".title")).to_contain_text("Example: perturbationsPerturbations · 16 nodes")


def test_a_fault_stands_beside_its_file_until_that_is_replaced(page, stage):
    files = named(labels=HOSTILE)
    stage.visit(page)
    header, first, rest = files["y2.csv"].split("\n", 2)
    drop(page, files | {"y2.csv": f"{header}\n{first}\n<b>oops</b>{rest}"})
    expect(file_row(page, "y2.csv").get_by_role("alert")).to_contain_text("<b>oops</b>")
    expect(page.locator(".files .fault")).to_have_count(1)
    button(page, "Infer the network").click()
    expect(page.locator(".run")).to_contain_text("cannot be used")

    drop(page, {"y2.csv": files["y2.csv"]})
    expect(page.get_by_label("Node labels").get_by_role("listitem")).to_have_text(list(HOSTILE))
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_folder_with_untelling_names_is_corrected_with_one_choice_a_file(page, stage, tmp_path):
    files = named("Run {} (final).csv", "design 0{}.csv")
    write(tmp_path / "lab", files | {"photo.png": "x", ".git/config": "x"})
    stage.visit(page)
    page.locator("input[webkitdirectory]").set_input_files(tmp_path / "lab")
    expect(page.locator(".files tbody")).to_have_count(7)
    expect(page.locator(".reading")).to_have_count(0)
    for k in (3, 1, 2):
        page.get_by_label(f"Content of lab/design 0{k}.csv").select_option("Input covariance")
    expect(page.locator(".read")).to_contain_text(f"{READ} · 1 file not used")
    expect(page.locator(".files bdi")).to_have_text([f"lab/{n}" for n in (*files, "photo.png")])

    page.get_by_label("Process of lab/design 03.csv").select_option("1")
    expect(file_row(page, "lab/design 01.csv")).to_contain_text("belongs to lab/Run 3")
    page.get_by_label("Process of lab/design 01.csv").select_option("1")
    expect(page.locator(".files .fault")).to_contain_text("has this role too")


def test_typing_goes_on_while_the_files_are_read_again(page, stage):
    stage.visit(page)
    drop(page, named())
    expect(page.locator(".read")).to_contain_text(READ)
    page.get_by_label("Samples behind cx1.csv").fill("500")
    tab_to(page, page.get_by_label("Samples behind cx2.csv"))
    page.keyboard.type("70")
    expect(page.locator(".read")).to_contain_text(READ)
    page.keyboard.type("0")
    button(page, "Infer the network").click()
    button(page, "Cancel").click()
    python = page.get_by_label("Python call")
    expect(python).to_contain_text('input_covariance="cx1.csv", input_samples=500')
    expect(python).to_contain_text('input_covariance="cx2.csv", input_samples=700')
    assert KEY not in page.content()


def test_the_files_of_a_job_can_be_changed_but_never_slip_into_the_next(page, stage):
    stage.visit(page)
    drop(page, {name: text for name, text in named().items() if name.startswith("y")})
    expect(page.get_by_role("radio", name="Samples under conditions")).to_be_checked()
    page.get_by_text("Known input statistics").click()
    button(page, "Samples under conditions").click()
    button(page, "Infer the network").click()
    button(page, "Cancel").click()
    expect(page.get_by_label("Python call")).to_contain_text('input_model="independent"')

    page.get_by_role("link", name="Change files or options").click()
    expect(page.locator(".files tbody")).to_have_count(3)
    page.get_by_role("link", name="New job").click()
    expect(page.locator(".files tbody")).to_have_count(0)
    page.get_by_text("A time series", exact=True).click()
    drop(page, {"recording.csv": named()["y1.csv"]})
    expect(page.locator(".read")).to_contain_text("Read 4 nodes")
    expect(page.locator(".files option:checked").first).to_have_text("Time series")
