"""What a user holds, does and sees."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphshift import Process
from graphshift.simulate import diffuse

HOSTILE = (
    "<img src=x onerror=alert(1)>",
    "</svg><script>alert(2)</script>",
    "\"'`$(touch hacked) &amp; \\",
    "__proto__",
    "#a > .b[c]",
    "שלום 😀",
    "0",
    "long" * 40,
)
LABELS = ("a", "b", "c", "d")
EDGES = {("a", "b"), ("b", "c"), ("c", "d"), ("d", "a"), ("a", "c")}


def runs(labels=LABELS):
    """Three processes on the network EDGES, each as the texts of its CSV files."""
    h = np.eye(len(labels))
    for source, target in EDGES:
        h[LABELS.index(target), LABELS.index(source)] = 0.5

    def texts(process: Process):
        outputs = pd.DataFrame(process.observations, columns=labels).to_csv(index=False)
        return outputs, pd.DataFrame(process.input_covariance, labels, labels).to_csv()

    return list(map(texts, diffuse(h, 3, 2000, seed=0)))


def named(outputs="y{}.csv", covariances="cx{}.csv", labels=LABELS):
    return {
        name.format(k): text
        for k, texts in enumerate(runs(labels), 1)
        for name, text in zip((outputs, covariances), texts, strict=True)
    }


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def drop(page, files):
    page.get_by_role("navigation").wait_for()
    page.locator("main > *:not(noscript)").first.wait_for()
    page.evaluate(
        """(files) => {
          const dataTransfer = new DataTransfer();
          for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        list(map(list, files.items())),
    )


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab_to(page, control):
    """Press Tab until the control has the focus."""
    handle = control.element_handle()
    for _ in range(60):
        if handle.evaluate("(control) => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {control}")


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return Path(started.value.path())


def listed(page):
    """The causes and effects on this page of the table of edges."""
    ends = page.locator(".edges td.node").all_text_contents()
    return list(zip(ends[::2], ends[1::2], strict=True))


def graph(page, script, layer="whole"):
    """Ask Cytoscape what it draws: the `whole` network, or the choice `above` it."""
    return page.locator(f".frame .{layer}").evaluate(f"({{ _cyreg: {{ cy }} }}) => {script}")


def arrows(page, layer="whole"):
    """The labels at the tail and at the head of each arrow."""
    tipped = """cy.edges()
      .filter((e) => e.style("target-arrow-shape") !== "none")
      .map((e) => [e.source().style("label"), e.target().style("label")])"""
    return set(map(tuple, graph(page, tipped, layer)))


def click_in_network(page, *nodes):
    """Click on the node of this number, or half way between two."""
    spots = graph(page, f"{list(nodes)}.map((k) => cy.$id(`${{k}}`).renderedPosition())")
    middle = {axis: float(np.mean([spot[axis] for spot in spots])) for axis in "xy"}
    page.locator(".frame").click(position=middle)
