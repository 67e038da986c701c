"""What a user holds, does and sees."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

from benchmarks.browser import made_up
from graphshift import Process
from graphshift.estimate import HeldOut, Reason
from graphshift.record import Edge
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
READ = "Read 4 nodes, 3 conditions, 6,000 samples"
NAMES = ("Right_prefrontal_cortex", "Right_premotor_cortex", "Left_parietal_cortex", "额叶")


def graded():
    """Two edges, an open link, and two candidates, among the nodes n1, n2, n10 and x."""
    result = made_up(
        ["n1", "n2", "n10", "x"],
        [
            Edge("n1", "n2", 0.5, 0.01, 1e-3, confidence=0.999, lag=2),
            Edge("n2", "n10", -1.0, 0.02, 1e-9, confidence=0.96, lag=0),
            Edge("n10", "x", 0.25, 0.03, 0.0, True, confidence=0.5, lag=1),
        ],
        [Reason("weak_edges", "Measure more, or name the filter_family and order.")],
    )
    confidence = np.array(
        [[0, 0, 0.001, 0.7], [0.999, 0, 0, 0.2], [0, 0.96, 0, 0.47], [0, 0, 0.5, 0]]
    )
    return replace(
        result,
        confidence=confidence,
        score=logit(confidence.clip(1e-9)),
        weight=np.where(result.shift, result.shift, 0.1),
        std_error=np.full((4, 4), 0.01),
        notes=(Reason("hidden_cause", "Something drives both.", ("n1", "x")),),
        held_out=HeldOut(0.6, 0.1, "conditions"),
    )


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


def file_row(page, name):
    return page.locator(".files tbody").filter(has=page.get_by_text(name, exact=True))


def cells(region):
    """The texts of each row of the table in a card."""
    rows = region.locator("tbody tr")
    rows.first.wait_for()
    return rows.evaluate_all(
        "(rows) => rows.map((row) => [...row.cells].map((c) => c.textContent))"
    )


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
    frame = page.locator(".frame")
    frame.scroll_into_view_if_needed()
    # Cytoscape learns where its frame is from the scroll event, which comes with the next paint.
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    frame.click(position=middle)
