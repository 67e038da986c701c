"""The key, and the life of a job as the page shows it."""

from playwright.sync_api import expect

from benchmarks.browser import DRAWN, KEY, random_result
from graphshift.errors import NotIdentifiableError
from tests.page.user import HOSTILE, button, drop, named


def test_the_key_is_asked_for_until_it_is_right_and_kept_for_the_tab(page, stage):
    job_id = stage.queue()
    stage.visit(page, job_id)
    button(page, "Forget my key").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("API key")).to_be_focused()
    expect(dialog.get_by_role("alert")).to_be_hidden()
    page.keyboard.type("wrong\n")
    expect(dialog.get_by_role("alert")).to_have_text("The server does not know that key.")
    page.keyboard.type(f" {KEY} \n")
    expect(page.locator(".progress")).to_contain_text("Waiting for a free worker")

    page.reload()
    expect(page.locator(".progress")).to_contain_text("Waiting for a free worker")
    assert KEY not in page.url + page.evaluate("JSON.stringify(localStorage) + document.cookie")


def test_progress_is_live_through_a_reload_and_an_outage(page, stage):
    job_id = stage.queue()
    stage.visit(page, job_id)
    progress = page.locator(".progress")
    expect(progress).to_contain_text("Waiting for a free worker")
    held = stage.claim(job_id)
    stage.jobs.leases.report(held, "Fitting the filter", 0.4)
    expect(progress).to_contain_text("Fitting the filter40%")

    page.route(f"**/{job_id}", lambda route: route.abort())
    page.reload()
    expect(progress).to_contain_text("The server does not answer")
    page.unroute_all()
    expect(progress).to_contain_text("Fitting the filter40%")
    stage.finish(held, random_result(2, 1))
    page.locator(DRAWN).wait_for()
    expect(page.locator("#jobs [aria-current] .mark")).to_have_accessible_name("reliable")


def test_jobs_are_cancelled_found_in_the_list_and_deleted(page, stage):
    failed, running = stage.queue(), stage.queue()
    stage.jobs.leases.fail(stage.claim(failed), NotIdentifiableError(HOSTILE[0]))
    held = stage.claim(running)
    stage.visit(page, running)
    button(page, "Cancel").click()
    expect(page.locator(".banner")).to_have_text("The job was cancelled")
    assert not stage.jobs.leases.holds(held)

    page.locator("#jobs a").nth(1).click()
    expect(page.locator(".banner")).to_contain_text(f"{HOSTILE[0]} not_identifiable")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    expect(page.locator(f"#jobs a[href$='{failed}']")).to_have_count(0)
    page.go_back()
    expect(page.locator(".banner")).to_contain_text("It may have been deleted")


def test_a_cancel_that_met_an_outage_and_a_lost_result_both_go_through(page, stage):
    job_id = stage.queue()
    stage.visit(page, job_id)
    expect(page.locator(".progress")).to_contain_text("Waiting for a free worker")
    page.route("**/v1/**", lambda route: route.abort())
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/cancel")):
        button(page, "Cancel").click()
    page.unroute_all()
    expect(page.locator(".banner")).to_have_text("The job was cancelled")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.route("**/view*", lambda route: route.fulfill(status=502, body="Bad Gateway"), times=1)
    stage.show(page, random_result(2, 1))


def test_six_tabs_on_unfinished_jobs_leave_room_to_cancel_one(page, stage):
    """Each tab is played by what it runs: they share the browser's six connections either way."""
    jobs = [stage.queue() for _ in range(6)]
    stage.visit(page, jobs[0])
    expect(page.locator(".progress")).to_contain_text("Waiting for a free worker")
    page.evaluate(
        """async (ids) => {
          const { follow } = await import("./static/js/api.js");
          const { signal } = new AbortController();
          await Promise.all(ids.map((id) => new Promise((seen) => follow(id, signal, seen, seen))));
        }""",
        jobs[1:],
    )
    button(page, "Cancel").click()
    expect(page.locator(".banner")).to_have_text("The job was cancelled")
    page.goto("about:blank")  # It ends the other five.


def test_a_colleague_sees_the_name_the_kind_and_the_samples(page, stage):
    stage.visit(page)
    drop(page, named())
    page.get_by_label("Name of the job").fill("brain")
    button(page, "Infer the network").click()
    page.locator(".progress").wait_for()
    page.evaluate("localStorage.clear()")
    page.reload()
    facts = "brainKnown inputs · 4 nodes · 6,000 samples in 3 conditions (2,000 each)"
    expect(page.locator(".title")).to_contain_text(facts)
    page.once("dialog", lambda dialog: dialog.accept(HOSTILE[0]))
    button(page, "Rename").click()
    expect(page.locator("h1, #jobs [aria-current] strong")).to_have_text([HOSTILE[0]] * 2)
