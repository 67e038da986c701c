// A control for each option that the server has, with the common ones first.

import { fill, h, select } from "../dom.js";
import { spelled } from "../format.js";
import { OPTIONS } from "../words.js";

/** Edits `values` in place. `nodes` are the labels that an edge can be chosen from. */
export function optionControls(options, values, nodes) {
  const control = (option) => {
    const { label = spelled(option.name), common } = OPTIONS[option.name] ?? {};
    if (option.type === "array") return edgeList(option, label, values, nodes);
    const input = option.choices.length ? choice(option, values) : numberInput(option, values);
    return h("label", h("span", label), input, !common && h("small", option.description));
  };
  const isCommon = ({ name }) => Boolean(OPTIONS[name]?.common);
  const ordered = d3.sort(options, ({ type }) => type === "array");
  return {
    common: ordered.filter(isCommon).map(control),
    more: ordered.filter((option) => !isCommon(option)).map(control),
  };
}

function choice({ name, choices, default: usual }, values) {
  const worded = choices.map((value) => [value, OPTIONS[name]?.choices?.[value] ?? spelled(value)]);
  const onChange = (value) => (values[name] = value);
  return select(worded, values[name] ?? usual, onChange, { name, "data-key": name });
}

function numberInput(option, values) {
  const { name, default: usual } = option;
  return h("input", {
    name,
    type: "number",
    step: option.type === "integer" ? 1 : "any",
    min: option.minimum ?? option.exclusiveMinimum,
    max: option.maximum ?? option.exclusiveMaximum,
    value: name in values ? values[name] : usual,
    placeholder: usual ?? "not set",
    "data-key": name,
    oninput: ({ target }) => (values[name] = target.value ? target.valueAsNumber : usual),
  });
}

function edgeList({ name }, label, values, nodes) {
  const list = h("ul.chips");
  const set = (edges) => {
    values[name] = edges;
    fill(list, edges.map(chip));
  };
  const chip = (edge) => {
    const onclick = () => set(values[name].filter((other) => other !== edge));
    const remove = { type: "button", onclick, "aria-label": `Remove ${edge.join(" to ")}` };
    return h("li", h("bdi", edge[0]), " → ", h("bdi", edge[1]), h("button.link", remove, "✕"));
  };
  set(values[name] ?? []);

  const ends = [null, null];
  const complete = () => !ends.includes(null);
  const pickers = ["Cause", "Effect"].map((text, k) => {
    const onChange = (node) => {
      ends[k] = node;
      pickers[1].setCustomValidity(complete() ? "Press Add to use this edge." : "");
    };
    return select([[null, text], ...nodes.map((node) => [node, node])], null, onChange, {
      "aria-label": text,
    });
  });
  const onclick = () => {
    if (!complete()) return pickers[ends.indexOf(null)].focus();
    set([...values[name].filter(([a, b]) => a !== ends[0] || b !== ends[1]), [...ends]]);
    ends.fill(null);
    for (const picker of pickers) picker.selectedIndex = 0;
    pickers[1].setCustomValidity("");
  };
  const picker = nodes.length
    ? h("div.pick", pickers[0], "→", pickers[1], h("button", { type: "button", onclick }, "Add"))
    : h("small", "Once the files are read, you can choose among their nodes.");
  return h("fieldset", h("legend", label), picker, list);
}
