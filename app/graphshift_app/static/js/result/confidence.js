// The slider that shows more or fewer edges: from the firmest down to the candidates.

import { fill, h } from "../dom.js";
import { chance, count } from "../format.js";

const SETTLE_MS = 40; // A drag passes many ranks, and a large network is slow to draw.

export function confidenceSlider(model) {
  const last = model.ranking.at(-1);
  if (!last || last.confidence === null) return null;
  let timer;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => model.showTop(slider.valueAsNumber), SETTLE_MS);
  };
  const slider = h("input", {
    type: "range",
    min: 0,
    max: last.rank,
    "aria-label": "Confidence",
    oninput,
  });
  const onclick = () => {
    model.showTop(model.listedRank);
    slider.focus();
  };
  const [text, reset] = [h("output"), h("button.link", { onclick }, "Show the listed edges")];

  function show() {
    const { edges, top, listedRank } = model;
    const least = d3.min(edges, (edge) => edge.confidence);
    const falseOnes = edges.at(-1)?.expected_false;
    const candidates = top > listedRank && ` (${count(top - listedRank, "candidate")})`;
    slider.value = top;
    fill(
      text,
      h("strong", count(top, "edge")),
      candidates,
      top && [
        `, least chance ${chance(least)}. Expected false: `,
        h("strong", falseOnes < 0.05 ? "under 0.1" : falseOnes.toFixed(1)),
        model.fitsPoorly && ", if the model held",
      ],
    );
    slider.ariaValueText = text.textContent;
    reset.hidden = top === listedRank;
  }
  model.onEdges(show);
  show();
  return h("div.confidence", h("label", "Firm", slider, "Candidates"), reset, text);
}
