// Observable Plot within the page's security policy, and a chart as a picture.

import { colour } from "../dom.js";

export const PICTURE_PIXELS = 2400; // Across a picture: a page's width in print.

/** An SVG element. Plot's own inline style, which the policy would refuse, is left out. */
export function chart(options) {
  const svg = Plot.plot({ ...options, style: { color: colour("ink"), fontSize: "11px" } });
  svg.querySelector("style").remove();
  svg.setAttribute("font-family", getComputedStyle(document.body).fontFamily);
  return svg;
}

export async function pictureOf(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  await image.decode();
  const canvas = new OffscreenCanvas(PICTURE_PIXELS, (PICTURE_PIXELS * image.height) / image.width);
  const context = canvas.getContext("2d");
  context.fillStyle = colour("paper");
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
