// Observable Plot within the page's security policy.

import { colour, fontFamily } from "../dom.js";

export const FONT_SIZE = 11;

/** An SVG element. Plot's own inline style, which the policy would refuse, is left out. */
export function chart(options) {
  const svg = Plot.plot({
    ...options,
    style: { color: colour("ink"), fontSize: `${FONT_SIZE}px` },
  });
  svg.querySelector("style").remove();
  svg.setAttribute("font-family", fontFamily);
  return svg;
}
