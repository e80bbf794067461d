// The bit strip: an ID or a layout, drawn field by field.

import { counted, element } from "./dom.js";

/**
 * @typedef {object} Segment
 * @property {string} name
 * @property {string} role Sets the colour: time, node, sequence, random, data or fixed.
 * @property {string | number} bits The zeros and ones, or only how many there are.
 */

/** @param {Segment[]} segments From the top bit down. */
export function bitStrip(segments) {
  return element("ul", { class: "bits", "aria-label": "Bits, from the top down" }, ...segments.map(run));
}

/** @param {Segment} segment */
function run({ name, role, bits }) {
  const [digits, width] = typeof bits === "string" ? [bits, bits.length] : ["", bits];
  const item = element(
    "li",
    { "data-role": role },
    element("code", { class: "run" }, digits),
    element("span", { class: "name" }, name),
    " ",
    element("span", { class: "width" }, counted(width, "bit")),
  );
  item.style.flexGrow = String(width);
  return item;
}
