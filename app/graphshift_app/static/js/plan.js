// The planner: whether the inputs of an experiment identify a network, and with how many samples.

import { inWords } from "./advice.js";
import { post } from "./api.js";
import { actionButton, card, fill, h, intro } from "./dom.js";
import { count, naturally, sentence, whole } from "./format.js";
import { dropZone } from "./form/drop.js";
import { chip } from "./form/node-lists.js";
import { optionControls } from "./form/options.js";
import { exampleFile } from "./form/submit.js";
import { banner } from "./result/verdict.js";

const BUNDLE = /\.(zip|npz|mat|xls[xmb]?|ods)$/i; // Alone, such a file may hold every process.
const HINT = "The input covariance of each process, or the variances of its inputs; or one bundle";

export function planForm(schema) {
  const files = new Map();
  const values = { density: 0.1 };
  const [list, answer, outlet, notice] = [h("ul.chips"), h("div"), h("div"), h("div")];
  const { common, more } = optionControls(schema.planOptions, values, { explained: true });
  const example = async () => {
    files.clear();
    add([await exampleFile("known")]);
  };
  const element = h(
    "form.stack.plan",
    { onsubmit: (event) => event.preventDefault(), oninput: () => fill(answer) },
    intro(
      "How many samples will it take?",
      "For inputs that you can set. To learn what to perturb next, open the result of a job.",
      actionButton("button.large", "Use an example design", notice, example),
    ),
    notice,
    card(
      "step",
      "Add the inputs that you could apply",
      null,
      dropZone(h("p.muted", HINT), add),
      list,
    ),
    card("step", "Guess at the network", null, h("div.fields", common, more)),
    answer,
    h("footer.run", actionButton("button.primary", "Plan the experiment", outlet, plan), outlet),
  );
  const sorted = () => [...files.values()].sort((a, b) => naturally(a.name, b.name));

  function add(added) {
    for (const file of added) if (!file.name.includes("/.")) files.set(file.name, file);
    const remove = (name) => files.delete(name) && add([]);
    fill(
      list,
      sorted().map(({ name }) => chip(h("bdi", name), name, () => remove(name))),
    );
    fill(answer);
    fill(outlet);
  }

  async function plan() {
    if (!files.size) throw new Error("Add the input covariances first, or use the example.");
    if (!element.reportValidity()) return;
    const isBundle = files.size === 1 && BUNDLE.test(sorted()[0].name);
    const parts = sorted().map((file) => [isBundle ? "bundle" : "input_covariance", file]);
    fill(outlet, h("p.muted", { role: "status" }, "Planning …"));
    fill(answer, verdict(await post("v1/plan", [...parts, ["options", JSON.stringify(values)]])));
    fill(outlet);
    answer.scrollIntoView({ block: "nearest" });
  }

  return { element, add };
}

function verdict(plan) {
  const { identifiable, samples, processes, nodes, advice, repairs } = plan;
  const design = `${count(processes, "process", "processes")} on ${count(nodes.length, "node")}`;
  const remarks = [...advice.map(({ message }) => inWords(message)), ...repairs.map(sentence)];
  return banner(
    identifiable ? "reliable" : "failed",
    `${identifiable ? "Identifiable" : "Not identifiable"}: ${design}`,
    samples &&
      h(
        "p",
        h("strong", `Budget ${whole(plan.safe_samples)} samples for each process. `),
        `About ${whole(samples)} get every edge right in half of such networks. `,
        `Below ${whole(plan.least_samples)}, a job is refused.`,
      ),
    remarks.length &&
      h(
        "ul",
        remarks.map((remark) => h("li", remark)),
      ),
  );
}
