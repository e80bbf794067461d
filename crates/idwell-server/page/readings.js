// What an ID says: one reading, or a choice among several.

import { bitStrip } from "./bits.js";
import { element, facts } from "./dom.js";
import { describeTime } from "./time.js";

const KINDS_WITH_A_MAC = ["uuid1", "uuid2", "uuid6"];

let groups = 0;

/**
 * @param {import("./api.js").Reading} reading
 * @param {import("./bits.js").Segment[]} segments
 * @param {string} line What was pasted.
 */
export function readingView({ kind, id, time, unix_ns, fields, notes }, segments, line) {
  const when = unix_ns === undefined ? undefined : describeTime(unix_ns);
  const shown = KINDS_WITH_A_MAC.includes(kind) ? { ...fields, node: macAddress(fields.node) } : fields;
  return element(
    "div",
    { class: "reading" },
    element("h4", {}, kind, when && element("span", { class: "muted" }, ` · ${when.relative}`)),
    facts([
      [line.includes(id) ? "ID" : "Canonical form", id === line ? undefined : id],
      ["UTC", time],
      ["Local time", when?.local],
      ...Object.entries(shown),
    ]),
    bitStrip(segments),
    notes.length > 0 && element("ul", { class: "notes" }, ...notes.map((note) => element("li", {}, note))),
  );
}

/** @param {string} decimal */
function macAddress(decimal) {
  return BigInt(decimal).toString(16).padStart(12, "0").replace(/..(?!$)/g, "$&:");
}

/**
 * The readings as equal candidates. Only the one that is picked is shown in full.
 * @param {import("./api.js").Inspection} inspection
 * @param {string} line
 * @param {{legend: string, picked?: string, onPick: (kind: string) => void}} choice
 */
export function candidates({ readings, bits }, line, { legend, picked, onPick }) {
  const name = `candidates-${++groups}`;
  const detail = element("div", {});
  const options = readings.map((reading, place) => {
    const radio = element("input", { type: "radio", name });
    const show = () => detail.replaceChildren(readingView(reading, bits[place], line));
    radio.checked = reading.kind === picked;
    if (radio.checked) show();
    radio.addEventListener("change", () => {
      onPick(reading.kind);
      show();
    });
    const time = element("span", {}, reading.time ?? "no time");
    return element("label", {}, radio, element("strong", {}, reading.kind), " ", time);
  });
  return [element("fieldset", { class: "candidates" }, element("legend", {}, legend), ...options), detail];
}
