// The network, with arrows from cause to effect.

import { card, h } from "../dom.js";
import { count } from "../format.js";
import { confidenceSlider } from "./confidence.js";
import { choiceLayer } from "./network-choice.js";
import { nodePicker } from "./network-model.js";
import { pick } from "./network-pick.js";
import {
  NODE_HEIGHT,
  boldnessOf,
  edgeElement,
  graphOptions,
  nodeElement,
  strongest,
} from "./network-style.js";

const MOST_EDGES = 6000; // Past this only the strongest are drawn: more is a solid blot, and slow.
// With more edges, Cytoscape's test of every element at each move of the mouse is felt.
const CROWDED = 600;
const REST_MS = 500; // So many take as long to paint, which then waits for the slider to rest.
const SHAPING = 0.2; // A candidate of this confidence places a node that no listed edge does.
const PADDING = 4; // Pixels around the network.
const LARGEST_FIT = 1.3; // A tiny network is not blown up past this zoom.
const [ZOOM_STEP, PAN_STEP] = [1.4, 60];
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export function networkView(model, signal) {
  let drawn = strongest(model.edges, MOST_EDGES);
  const crowded = drawn.length > CROWDED;
  const boldness = boldnessOf(model.nodes.length, drawn.length);
  const elements = () => drawn.map((edge) => edgeElement(model, edge, boldness));
  const nodes = model.nodes.map((_, node) => nodeElement(model, node));
  const [base, above] = [h("div.whole"), h("div.above")];
  const label = "The network. Arrow keys move it; plus and minus zoom.";
  const frame = h(
    "div.frame",
    { tabindex: 0, role: "application", "aria-label": label, "aria-busy": "true" },
    base,
    above,
  );
  let whole;

  const fit = () => {
    whole.fit(PADDING);
    if (whole.zoom() > LARGEST_FIT) whole.zoom(LARGEST_FIT).center();
  };
  const zoom = (factor) =>
    whole.zoom({
      level: whole.zoom() * factor,
      renderedPosition: { x: whole.width() / 2, y: whole.height() / 2 },
    });
  const enlarge = () =>
    document.fullscreenElement ? document.exitFullscreen() : element.requestFullscreen();
  const tools = [
    { keys: "+=", text: "+", name: "Zoom in", action: () => zoom(ZOOM_STEP) },
    { keys: "-", text: "−", name: "Zoom out", action: () => zoom(1 / ZOOM_STEP) },
    { keys: "0", text: "Fit", name: "Fit the network", action: fit },
    { keys: "f", text: "Full screen", name: "Full screen", action: enlarge },
  ];

  function listen(positions, layer) {
    // Cytoscape also reports a resize soon after it starts, which must not undo the user's view.
    let size = whole.size();
    whole.on("resize", () => {
      const before = size;
      size = whole.size();
      if (size.width !== before.width || size.height !== before.height) fit();
    });
    whole.on("tap", ({ target, position, renderedPosition }) => {
      frame.focus({ preventScroll: true });
      const covering = layer.nodeAt(renderedPosition);
      if (covering !== undefined) model.choose(covering);
      else if (crowded) model.choose(...pick(position, whole.zoom(), positions, drawn));
      else if (target === whole) model.choose();
      else if (target.isNode()) model.choose(target.data("node"));
      else model.choose(target.source().data("node"), target.target().data("node"));
    });
    // Until the network has the focus, the wheel scrolls the page.
    const onWheel = (event) =>
      event.ctrlKey ||
      document.fullscreenElement ||
      document.activeElement === frame ||
      event.stopPropagation();
    frame.addEventListener("wheel", onWheel, { capture: true, passive: true });
    frame.onkeydown = (event) => {
      const step = PAN_KEYS[event.key];
      const tool = tools.find(({ keys }) => keys.includes(event.key));
      if (event.ctrlKey || event.metaKey || event.altKey || !(step || tool)) return;
      event.preventDefault();
      if (step) whole.panBy({ x: step[0] * PAN_STEP, y: step[1] * PAN_STEP });
      else tool.action();
    };
    const show = (choice) => {
      frame.classList.toggle("choosing", Boolean(choice));
      layer.show(choice);
    };
    model.onChoice(show);
    show(model.choice);
  }

  /** Only the difference: a step of the slider changes one edge among thousands. */
  function redraw() {
    if (!whole || signal.aborted) return;
    const wanted = new Map(elements().map((element) => [element.data.id, element]));
    whole.remove(whole.edges().filter((edge) => !wanted.delete(edge.id())));
    whole.add([...wanted.values()]);
  }
  let resting;
  model.onEdges(() => {
    drawn = strongest(model.edges, MOST_EDGES);
    clearTimeout(resting);
    if (drawn.length > CROWDED) resting = setTimeout(redraw, REST_MS);
    else redraw();
  });

  const held = new Set(model.edges.flatMap(({ source, target }) => [source, target]));
  const shaping = model.ranking.filter(
    ({ listed, confidence, source, target }) =>
      listed || (confidence > SHAPING && !(held.has(source) && held.has(target))),
  );
  const ready = place(nodes, shaping.slice(0, MOST_EDGES), signal).then((positions) => {
    whole = cytoscape({
      ...graphOptions(base, { boldness, events: !crowded }),
      elements: [...nodes.map((node, k) => ({ ...node, position: positions[k] })), ...elements()],
      textureOnViewport: crowded,
      minZoom: 0.02,
      maxZoom: 4,
    });
    const layer = choiceLayer(model, whole, above);
    signal.addEventListener("abort", () => [whole, layer].forEach((graph) => graph.destroy()));
    fit();
    listen(positions, layer);
    frame.ariaBusy = null;
  });

  const button = ({ keys, text, name, action }) =>
    h(
      "button.quiet",
      { "aria-label": name, title: `${name} (${keys[0]})`, onclick: () => ready.then(action) },
      text,
    );
  const element = card(
    "network",
    "Network",
    [nodePicker(model, "Choose a node"), tools.map(button)],
    frame,
    legend(model),
    confidenceSlider(model),
  );
  return { element, ready };
}

function place(nodes, edges, signal) {
  return new Promise((resolve, reject) => {
    const worker = new Worker(new URL("layout-worker.js", import.meta.url));
    signal.addEventListener("abort", () => worker.terminate());
    worker.onerror = () => reject(new Error("The network could not be laid out. Reload the page."));
    worker.onmessage = ({ data }) => {
      worker.terminate();
      resolve(data);
    };
    worker.postMessage({
      size: nodes.length,
      links: edges.map(({ source, target }) => ({ source, target })),
      node: { width: d3.quantile(nodes, 0.8, ({ data }) => data.width), height: NODE_HEIGHT },
    });
  });
}

/** For every edge that the slider can show: a legend that grew would resize the network. */
function legend({ ranking: edges }) {
  const key = (kind, text, shown) => edges.some(shown) && h("span", h(`i.stroke.${kind}`), text);
  return h(
    "footer.legend",
    key("positive", "positive", (edge) => edge.weight > 0 && !edge.direction_open),
    key("negative", "negative", (edge) => edge.weight < 0 && !edge.direction_open),
    key("open", "direction open", (edge) => edge.direction_open),
    key("candidate", "candidate", (edge) => !edge.listed),
    h("span", edges.length ? "thicker is stronger" : "The result lists no edge."),
    edges.length > MOST_EDGES && h("span", `at most ${count(MOST_EDGES, "edge")} are drawn`),
  );
}
