// A control for each option that the server has, with the common ones first.

import { h, select } from "../dom.js";
import { spelled } from "../format.js";
import { OPTIONS } from "../words.js";
import { edgeList, tierList } from "./node-lists.js";

/** Edits `values` in place. `nodes` are the labels that an edge can be chosen from. */
export function optionControls(options, values, { nodes = [], explained = false }) {
  const control = (option) => {
    const { label = spelled(option.name), common } = OPTIONS[option.name] ?? {};
    const { name, type, items, choices, description } = option;
    if (name === "tiers") return tierList(option, label, values, nodes);
    if (items?.type === "array") return edgeList(option, label, values, nodes);
    const typed = ["array", "string"].includes(type) ? textInput : numberInput;
    const input = (choices.length ? choice : typed)(option, values);
    return h("label", h("span", label), input, (!common || explained) && h("small", description));
  };
  const isCommon = ({ name }) => Boolean(OPTIONS[name]?.common);
  const ordered = d3.sort(
    options,
    ({ name, items }) => items?.type === "array" || /tiers/.test(name),
  );
  return {
    common: ordered.filter(isCommon).map(control),
    more: ordered.filter((option) => !isCommon(option)).map(control),
  };
}

/** A text; or a list of them, typed with semicolons, since a comma may be a decimal mark. */
function textInput({ name, type }, values) {
  const isList = type === "array";
  const oninput = ({ target }) => {
    const texts = target.value.split(";").map((text) => text.trim());
    values[name] = isList ? texts.filter(Boolean) : target.value.trim() || null;
  };
  const value = [values[name] ?? []].flat().join("; ");
  const placeholder = isList ? "such as -999; n.d." : "the usual ones";
  return h("input", { name, value, placeholder, "data-key": name, oninput });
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
    placeholder: usual ?? (option.required ? "" : "not set"),
    required: option.required,
    "data-key": name,
    oninput: ({ target }) => (values[name] = target.value ? target.valueAsNumber : usual),
  });
}
