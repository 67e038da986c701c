// A matrix as a heat map: a column for each cause, a row for each effect.

import { card, colour, fill, h, textWidth } from "../dom.js";
import { number, shortened } from "../format.js";
import { FONT_SIZE, chart } from "./chart.js";

const SIDE = 250; // Pixels. In a larger matrix each shows the strongest entry of its block.
const LINE = 12.5; // Pixels that a label takes along a side.
const TICK_LENGTH = 28; // Characters of a label.
const LEAST_ZOOM = 0.85; // In less room the map scrolls, as its labels would be too small.
const BAR = { gap: 10, width: 10, room: 72, steps: 50 }; // The colour bar, to the right.
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function heatMap(model, encoded, title, about) {
  const { nodes } = model;
  const matrix = decode(encoded, nodes.length);
  const blocks = pool(matrix);
  const range = colourRange(matrix);
  const svg = draw(shortened(nodes, TICK_LENGTH), blocks, range);
  const width = svg.getAttribute("width");
  Object.assign(svg.style, {
    minWidth: `${LEAST_ZOOM * width}px`,
    maxWidth: `${width / LEAST_ZOOM}px`,
  });
  const [x, y] = [svg.scale("x"), svg.scale("y")];
  const marks = d3.select(svg).append("g").attr("class", "marks");
  const note = range.beyond
    ? `${about} The colours are clipped: the diagonal reaches ${number(range.beyond)}.`
    : about;
  const readout = h("p.readout", { "aria-live": "polite" });

  const label = (node) => h("bdi", nodes[node]);
  const entry = ([source, target]) => [
    label(source),
    " → ",
    label(target),
    ": ",
    h("strong", number(matrix[target][source])),
  ];
  const say = (pointed) => {
    const cell = pointed ?? chosenCell();
    const crossed = !pointed && model.choice?.node !== undefined;
    fill(
      readout,
      cell ? entry(cell) : note,
      crossed && h("div", "The column holds its effects, the row its causes."),
    );
  };
  const chosenCell = ({ choice } = model) =>
    choice && [choice.source ?? choice.node, choice.target ?? choice.node];
  const cellAt = (event) => {
    const [left, top] = d3.pointer(event, svg);
    const at = [x.invert(left), y.invert(top)].map((value) =>
      Math.floor((value / nodes.length) * blocks.size),
    );
    return at.every((k) => k >= 0 && k < blocks.size)
      ? blocks.cells[at[1] * blocks.size + at[0]]
      : null;
  };
  const onkeydown = (event) => {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    const cell = chosenCell()?.map((k, axis) =>
      Math.max(0, Math.min(nodes.length - 1, k + move[axis])),
    );
    model.choose(...(cell ?? [0]));
  };

  model.onChoice(() => {
    const cell = chosenCell();
    const thickness = Math.max(SIDE / nodes.length, 3);
    const across = (scale, k) => scale.apply(k + 0.5) - thickness / 2;
    const bands = cell && [
      { x: across(x, cell[0]), y: y.apply(0), width: thickness, height: SIDE },
      { x: x.apply(0), y: across(y, cell[1]), width: SIDE, height: thickness },
    ];
    const rectangles = marks
      .selectAll("rect")
      .data(bands ?? [])
      .join("rect");
    for (const name of ["x", "y", "width", "height"]) rectangles.attr(name, (band) => band[name]);
    say();
  });
  say();

  const frame = h(
    "div.map",
    {
      tabindex: 0,
      role: "application",
      "aria-label": `Heat map of ${title}. Arrow keys choose an entry.`,
      onkeydown,
      onclick: (event) => model.choose(...(cellAt(event) ?? [])),
      onpointermove: (event) => say(cellAt(event)),
      onpointerleave: () => say(),
    },
    svg,
  );
  return card("heat", title, null, frame, readout);
}

/** The rows of a square matrix of 32-bit floats in base64. */
function decode(encoded, size) {
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  return d3.range(size).map((row) => new Float32Array(bytes.buffer, 4 * size * row, size));
}

/** The strongest entry of each block, and its `[source, target]`: a lone edge stays visible. */
function pool(matrix) {
  const size = Math.min(matrix.length, SIDE);
  const block = matrix.map((_, k) => Math.floor((k * size) / matrix.length));
  const values = new Float64Array(size * size);
  const cells = new Array(size * size);
  matrix.forEach((row, target) => {
    for (let source = 0; source < row.length; source++) {
      const at = block[target] * size + block[source];
      if (cells[at] && Math.abs(row[source]) <= Math.abs(values[at])) continue;
      values[at] = row[source];
      cells[at] = [source, target];
    }
  });
  return { size, values, cells };
}

/** Set by the entries off the diagonal, which a strong diagonal would otherwise wash out. */
function colourRange(matrix) {
  let [off, on, negative] = [0, 0, false];
  matrix.forEach((row, target) => {
    if (Math.abs(row[target]) > Math.abs(on)) on = row[target];
    for (let source = 0; source < row.length; source++) {
      if (source !== target) off = Math.max(off, Math.abs(row[source]));
      negative ||= row[source] < 0;
    }
  });
  const high = off || Math.abs(on) || 1;
  return { high, low: negative ? -high : 0, beyond: Math.abs(on) > high && on };
}

function draw(labels, { size, values }, { low, high, beyond }) {
  const n = labels.length;
  const ticks = d3.range(0.5, n, Math.ceil((n * LINE) / SIDE));
  const tickFormat = (tick) => labels[Math.floor(tick)];
  const longest = d3.max(ticks, (tick) => tickFormat(tick).length);
  const margin = 26 + d3.max(ticks, (tick) => textWidth(tickFormat(tick), FONT_SIZE));
  const axis = {
    ticks,
    tickFormat,
    tickSize: 0,
    tickPadding: 4,
    labelAnchor: "center",
    labelArrow: "none",
  };

  // The colour bar stands beside the matrix, in the same coordinates.
  const [left, right] = [BAR.gap, BAR.gap + BAR.width].map((pixels) => n * (1 + pixels / SIDE));
  const level = d3.scaleLinear([0, n], [high, low]);
  const bar = { x1: left, x2: right, y1: 0, y2: n };
  const levels = d3.range(BAR.steps).map((k) => level((k * n) / (BAR.steps - 1)));
  const marked = low ? [0, n / 2, n] : [0, n];
  const clipMark = (value) =>
    Math.abs(value) > high / 2 && value * beyond > 0 ? (value > 0 ? "≥ " : "≤ ") : "";
  return chart({
    width: margin + SIDE + BAR.room,
    height: margin + SIDE + 8,
    marginLeft: margin,
    marginTop: margin,
    marginRight: BAR.room,
    marginBottom: 8,
    x: { ...axis, domain: [0, n], axis: "top", label: "Cause", tickRotate: longest > 1 ? -90 : 0 },
    y: { ...axis, domain: [n, 0], label: "Effect" },
    color: {
      type: "linear",
      domain: [-high, 0, high],
      range: ["negative", "paper", "positive"].map(colour),
      interpolate: "rgb",
      clamp: true,
    },
    marks: [
      Plot.raster(values, {
        width: size,
        height: size,
        x1: 0,
        x2: n,
        y1: 0,
        y2: n,
        imageRendering: "pixelated",
      }),
      Plot.raster(levels, { width: 1, height: BAR.steps, ...bar }),
      Plot.frame({ stroke: colour("border") }),
      Plot.rect([0], { ...bar, stroke: colour("border") }),
      Plot.text(marked, {
        x: right,
        y: (k) => k,
        text: (k) => clipMark(level(k)) + number(k === n / 2 ? 0 : level(k), 2),
        textAnchor: "start",
        dx: 4,
      }),
    ],
  });
}
