// What follows from a network: the effect of moving a node, and which to perturb next.

import { jobPath, query, send } from "../api.js";
import { actionButton, card, fill, grid, h } from "../dom.js";
import { number } from "../format.js";
import { nodePicker } from "./network-model.js";

const SHOWN_TARGETS = 8; // About as many as a lab would run at once.
const WORTH = 0.05; // Open edges; a target that settles fewer is not worth a run.
const HINT = "Choose a node, and see the change that it would cause in the rest.";
const LOGARITHMS = "Where logarithms were taken, a move or change of 0.69 doubles a reading.";

/** A node's label, which chooses it. */
export const nodeLink = (model, label) =>
  model.position.has(label)
    ? h("button.link", { onclick: () => model.choose(model.position.get(label)) }, h("bdi", label))
    : h("bdi", label);

export function predictionCard(model, job, { notes }, group) {
  const outlet = h("div", h("p.muted", HINT));
  const amount = h("input", {
    type: "number",
    step: "any",
    value: 1,
    required: true,
    "aria-label": "Change",
  });
  const predict = async () => {
    const label = model.nodes[model.choice?.node];
    if (label === undefined) throw new Error("Choose the node to move first.");
    if (!amount.reportValidity()) return;
    const moves = { [label]: amount.valueAsNumber };
    const reply = await send(query(`${jobPath(job.id)}/predict`, { group }), "POST", { moves });
    const changes = Object.entries(await reply.json()).filter(([other]) => other !== label);
    const rows = d3.sort(changes, ([, { change }]) => -Math.abs(change));
    const row = ([other, { change, low, high }]) => [
      h("bdi", other),
      h(low * high > 0 ? "strong" : "span.muted", number(change, 2)),
      `${number(low, 2)} to ${number(high, 2)}`,
    ];
    const moved = ["If ", h("bdi", label), ` moves by ${number(moves[label])}`];
    fill(outlet, grid([moved, "Change", "95% interval"], rows.map(row)));
  };
  const button = actionButton("button", "Predict", outlet, predict);
  amount.onkeydown = ({ key }) => key === "Enter" && button.click();
  const controls = h("div.pick", nodePicker(model, "Node to move"), "by", amount, button);
  const units = notes.some(({ code }) => code === "log_scale") && h("p.repair", LOGARITHMS);
  return card("predict", "What if a node moves?", null, controls, units, outlet);
}

export function targetsCard(model, { targets }) {
  const rows = targets
    .filter(({ settles }) => settles >= WORTH)
    .slice(0, SHOWN_TARGETS)
    .map(({ node, settles }) => [nodeLink(model, node), number(settles, 2)]);
  return card(
    "targets",
    "What to perturb next",
    null,
    rows.length
      ? grid(["Perturb, in this order", "Open edges that it would settle"], rows)
      : h("p.muted", "No edge is open: a further perturbation would settle nothing."),
  );
}
