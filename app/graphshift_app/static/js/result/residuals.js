// How closely the model fits: the misfit of each process, and the figures for the whole.

import { card, colour, h } from "../dom.js";
import { number, percent, tailChance } from "../format.js";
import { chart } from "./chart.js";

const MOST_BARS_LABELLED = 8; // More values than this would overlap.
const MOST_TICKS = 12;

export function residualsView({ residuals, fit_test: test, filter_model: filter, held_out: held }) {
  const svg = residuals.covariance.length > 1 && bars(residuals.covariance, residuals.labels);
  const worst = residuals.labels.length > 1 && residuals.labels[d3.maxIndex(residuals.covariance)];
  const facts = [
    worst && ["Worst fit", worst],
    residuals.covariance.length === 1 && [
      "Misfit of the covariance",
      number(residuals.covariance[0], 2),
    ],
    held && [`Predicted of held-out ${held.of}`, percent(held.explained)],
    held && ["The same without edges", percent(held.baseline)],
    test && [
      "Fit test",
      `${test.passed ? "passed" : "failed"}, p-value ${tailChance(test.p_value)}`,
    ],
    test && ["Misfit, in units of chance", number(test.misfit)],
    ["HS − SH", number(residuals.commutator, 2)],
    residuals.stiefel !== null && ["Disagreement between processes", number(residuals.stiefel, 2)],
    filter.noise_variance && ["Sensor noise variance", number(filter.noise_variance, 2)],
  ].filter(Boolean);
  return card(
    "residuals",
    "Residuals",
    null,
    svg,
    h(
      "dl",
      facts.map(([name, value]) => [h("dt", name), h("dd", value)]),
    ),
    filter.family && h("p.readout", formula(filter)),
  );
}

function bars(misfits, labels) {
  const at = { x: (_, k) => k + 1, y: (misfit) => misfit };
  const ticks = d3.range(1, misfits.length + 1, Math.ceil(misfits.length / MOST_TICKS));
  const text = (misfit) => number(misfit, 2);
  return chart({
    width: 320,
    height: 160,
    marginTop: 32,
    marginBottom: 32,
    marginLeft: 46,
    marginRight: 4,
    ariaLabel: `The misfit of each process: ${misfits.map(text).join(", ")}`,
    x: {
      type: "band",
      label: "Process",
      ticks,
      tickSize: 0,
      padding: misfits.length > 2 ? 0.35 : 0.7,
    },
    y: {
      label: "Relative misfit of the output covariance",
      labelArrow: "none",
      domain: [0, d3.max(misfits) || 1],
      nice: 3,
      ticks: 3,
      tickSize: 0,
      tickFormat: (value) => number(value, 2),
      grid: true,
    },
    marks: [
      Plot.barY(misfits, {
        ...at,
        fill: colour("muted"),
        title: (misfit, k) => `${labels[k] ?? `Process ${k + 1}`}: ${text(misfit)}`,
      }),
      misfits.length <= MOST_BARS_LABELLED
        ? Plot.text(misfits, { ...at, text, dy: -7, fontSize: 10 })
        : null,
      Plot.ruleY([0]),
    ],
  });
}

function formula({ family, coefficients }) {
  const term = (c, power) => `${number(c)} ${power ? `S${["", "²", "³", "⁴"][power - 1]}` : "I"}`;
  const sum = coefficients.map(term).join(" + ").replaceAll("+ −", "− ");
  if (family === "heat") return `H = ${number(coefficients[0])} exp(${number(coefficients[1])} S)`;
  return family === "iir" ? `H = (${sum})⁻¹` : `H = ${sum}`;
}
