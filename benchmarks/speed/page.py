"""How fluid the web page is with 1,000 nodes and 5,000 edges, in Chromium without a GPU.

A figure is the processor time of the page's main thread, from an input to its frame.
"""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import astuple, fields
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Page, expect

from benchmarks.browser import DRAWN, LAPTOP, Stage, chromium, random_result, with_confidence
from benchmarks.cluster import PATIENCE
from benchmarks.harness import Row, print_table

OPENING, ANSWER, FRAME = 5000, 100, 33  # Targets in ms: a short wait, at once, 30 frames a second.
RESTING = 0.02  # Seconds of work in half a second, below which the page has finished drawing.
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Meter:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.session = page.context.new_cdp_session(page)
        self.session.send("Performance.enable")

    def seconds(self) -> float:
        metrics = self.session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    def rest(self) -> None:
        before = -RESTING
        while (now := self.seconds()) - before >= RESTING:
            before = now
            self.page.wait_for_timeout(500)

    def row(self, work: str, target: int, action: Callable[[int], object], times: int) -> Row:
        """From each of several actions to the frame that shows it."""
        self.rest()
        taken = []
        for k in range(times):
            before = self.seconds()
            action(k)
            self.page.evaluate(PAINTED)
            taken.append(1000 * (self.seconds() - before))
        ours = f"{median(taken):.0f} ms" + (f", at worst {max(taken):.0f}" if times > 1 else "")
        return Row(f"Page: {work}", ours, "-", "-", f"{target} ms", median(taken) <= target)


def rows(quick: bool) -> Iterator[Row]:
    result, times = (random_result(200, 1000), 3) if quick else (random_result(), 15)
    result = with_confidence(result, np.random.default_rng(0).beta(0.1, 20, result.shift.shape))
    with tempfile.TemporaryDirectory() as home, Stage(Path(home)) as stage, chromium() as browser:
        page = browser.new_page(viewport=LAPTOP)
        page.set_default_timeout(1000 * PATIENCE)
        stage.visit(page)
        meter, press, mouse = Meter(page), page.keyboard.press, page.mouse
        size = f"{len(result.nodes):,} nodes and {len(result.edges):,} edges"
        yield meter.row(f"open a result of {size}", OPENING, lambda _: stage.show(page, result), 1)

        def slide(_: int) -> None:
            told = page.locator(".confidence output")
            before = told.text_content()
            press("ArrowLeft")
            expect(told).not_to_have_text(before, timeout=1000 * PATIENCE)

        def drag(k: int) -> None:
            if k == 0:
                page.locator(DRAWN).hover()
                mouse.down()
            mouse.move(560 + 5 * k, 400)
            if k == times - 1:
                mouse.up()

        yield meter.row("drag the network, and let go", FRAME, drag, times)
        page.locator(DRAWN).focus()
        yield meter.row("zoom by the wheel", FRAME, lambda _: mouse.wheel(0, -50), times)
        press("0")
        page.get_by_label("Choose a node").focus()
        yield meter.row("choose a node", ANSWER, lambda _: press("ArrowDown"), times)
        press("Escape")
        page.get_by_label("Confidence").focus()
        yield meter.row("move the slider", ANSWER, slide, times)
        page.get_by_role("button", name="Weight").focus()
        yield meter.row("sort the edges", ANSWER, lambda _: press("Enter"), times)
        page.get_by_role("searchbox").focus()
        typing = ("7", "Backspace")
        yield meter.row("search the edges", ANSWER, lambda k: press(typing[k % 2]), times)


if __name__ == "__main__":
    print_table([field.name for field in fields(Row)], map(astuple, rows(quick=False)))
