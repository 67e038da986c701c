// The network, with arrows from cause to effect.
// A choice is drawn on a second, small graph above the faded whole, which is never restyled.

import { card, colour, h, select } from "../dom.js";
import { count } from "../format.js";
import { pick } from "./network-pick.js";
import { CROWDED, edgeElement, networkStyle, nodeElement } from "./network-style.js";

const MOST_EDGES = 6000; // Past this only the strongest are drawn: more is a solid blot, and slow.
const MOST_CHOSEN_EDGES = 300; // Likewise, of a chosen node.
const PADDING = 24; // Pixels around the network.
const LARGEST_FIT = 1.3; // A tiny network is not blown up past this zoom.
const LEGIBLE = 0.85; // The chosen nodes are never drawn smaller than at this zoom.
const [ZOOM_STEP, PAN_STEP] = [1.4, 60];
const PICTURE_PIXELS = 2400; // The longer side: a page's width in print.
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const strongest = (edges, most) => d3.sort(edges, ({ weight }) => -Math.abs(weight)).slice(0, most);

export function networkView(model, signal) {
  const drawn = strongest(model.edges, MOST_EDGES);
  const crowded = drawn.length > CROWDED;
  const largest = Math.abs(drawn[0]?.weight);
  const [base, above] = [h("div.whole"), h("div.above")];
  const label = "The network. Arrow keys move it; plus and minus zoom.";
  const frame = h(
    "div.frame",
    { tabindex: 0, role: "application", "aria-label": label, "aria-busy": "true" },
    base,
    above,
  );
  let whole, part;

  const fit = () => {
    whole.fit(PADDING);
    if (whole.zoom() > LARGEST_FIT) whole.zoom(LARGEST_FIT).center();
  };
  const zoom = (factor) =>
    whole.zoom({
      level: whole.zoom() * factor,
      renderedPosition: { x: whole.width() / 2, y: whole.height() / 2 },
    });
  const zooms = [
    ["+", "Zoom in", () => zoom(ZOOM_STEP)],
    ["-", "Zoom out", () => zoom(1 / ZOOM_STEP)],
    ["0", "Show all", fit],
  ];

  function align() {
    const level = Math.max(whole.zoom(), LEGIBLE);
    part.zoom(level);
    part.nodes().positions((node) => {
      const { x, y } = whole.getElementById(node.id()).renderedPosition();
      return { x: x / level, y: y / level };
    });
  }

  function highlight(choice) {
    frame.classList.toggle("choosing", Boolean(choice));
    part.elements().remove();
    if (!choice) return;
    const chosen = "node" in choice ? [choice.node] : [choice.source, choice.target];
    const edges =
      "node" in choice
        ? strongest(model.edgesAt(choice.node), MOST_CHOSEN_EDGES)
        : [choice.edge].filter(Boolean);
    const nodes = new Set([...chosen, ...edges.flatMap(({ source, target }) => [source, target])]);
    part.add([...nodes].map((node) => nodeElement(model, node, { x: node, y: 0 })));
    part
      .add(edges.map((edge) => edgeElement(model, edge, largest)))
      .toggleClass("chosen", !("node" in choice));
    for (const node of chosen) part.getElementById(`${node}`).addClass("chosen");
    const { x, y } = whole.getElementById(`${chosen[0]}`).renderedPosition();
    if (x < 0 || y < 0 || x > whole.width() || y > whole.height())
      whole.center(whole.getElementById(`${chosen[0]}`));
    align();
  }

  function listen(positions) {
    whole.on("viewport drag", align);
    whole.on("resize", fit);
    whole.on("tap", ({ target, position }) => {
      frame.focus({ preventScroll: true });
      if (crowded) model.choose(...pick(position, whole.zoom(), positions, drawn));
      else if (target === whole) model.choose();
      else if (target.isNode()) model.choose(target.data("node"));
      else model.choose(target.source().data("node"), target.target().data("node"));
    });
    // Until the network has the focus, the wheel scrolls the page.
    const onWheel = (event) =>
      event.ctrlKey || document.activeElement === frame || event.stopPropagation();
    frame.addEventListener("wheel", onWheel, { capture: true, passive: true });
    frame.onkeydown = (event) => {
      const [step, action] = [
        PAN_KEYS[event.key],
        zooms.find(([key]) => key === event.key.replace("=", "+"))?.[2],
      ];
      if (event.ctrlKey || event.metaKey || event.altKey || !(step || action)) return;
      event.preventDefault();
      if (step) whole.panBy({ x: step[0] * PAN_STEP, y: step[1] * PAN_STEP });
      else action();
    };
    model.onChoice(highlight);
  }

  const ready = place(model.nodes.length, drawn, signal).then((positions) => {
    const plain = {
      layout: { name: "preset", fit: false },
      autounselectify: true,
      boxSelectionEnabled: false,
    };
    whole = cytoscape({
      ...plain,
      container: base,
      elements: [
        ...positions.map((position, node) => nodeElement(model, node, position)),
        ...drawn.map((edge) => edgeElement(model, edge, largest)),
      ],
      style: networkStyle(model, { crowded }),
      textureOnViewport: crowded,
      minZoom: 0.02,
      maxZoom: 4,
    });
    part = cytoscape({
      ...plain,
      container: above,
      style: networkStyle(model, { crowded: false }),
    });
    signal.addEventListener("abort", () => [whole, part].forEach((graph) => graph.destroy()));
    fit();
    listen(positions);
    highlight(model.choice);
    frame.ariaBusy = null;
  });

  const button = ([key, text, action]) =>
    h(
      "button.quiet",
      { "aria-label": text, title: `${text} (${key})`, onclick: () => ready.then(action) },
      { "-": "−", 0: "Fit" }[key] ?? key,
    );
  return {
    element: card(
      "network",
      "Network",
      [nodePicker(model), zooms.map(button)],
      frame,
      legend(model, drawn),
    ),
    ready,
    picture: () =>
      ready.then(() =>
        whole.png({
          output: "blob-promise",
          full: true,
          bg: colour("paper"),
          maxWidth: PICTURE_PIXELS,
          maxHeight: PICTURE_PIXELS,
        }),
      ),
  };
}

function place(size, edges, signal) {
  return new Promise((resolve, reject) => {
    const worker = new Worker(new URL("layout-worker.js", import.meta.url));
    signal.addEventListener("abort", () => worker.terminate());
    worker.onerror = () => reject(new Error("The network could not be laid out. Reload the page."));
    worker.onmessage = ({ data }) => {
      worker.terminate();
      resolve(data);
    };
    worker.postMessage({ size, links: edges.map(({ source, target }) => ({ source, target })) });
  });
}

function nodePicker(model) {
  const choices = [[null, "Choose a node"], ...model.nodes.map((label, node) => [node, label])];
  const picker = select(choices, null, (node) => model.choose(node), {
    "aria-label": "Choose a node",
  });
  model.onChoice((choice) => (picker.selectedIndex = 1 + (choice?.node ?? -1)));
  return picker;
}

function legend({ edges }, drawn) {
  const key = (kind, text, shown) => edges.some(shown) && h("span", h(`i.stroke.${kind}`), text);
  const signed = edges.some(({ weight }) => weight < 0);
  return h(
    "footer.legend",
    key(
      "positive",
      signed ? "from cause to effect, positive weight" : "from cause to effect",
      (edge) => edge.weight > 0 && !edge.direction_open,
    ),
    key("negative", "negative weight", (edge) => edge.weight < 0 && !edge.direction_open),
    key("open", "direction open", (edge) => edge.direction_open),
    h("span", edges.length ? "thicker is stronger" : "The result lists no edge."),
    drawn.length < edges.length &&
      h("span", `the ${count(drawn.length, "strongest edge")} are drawn`),
  );
}
