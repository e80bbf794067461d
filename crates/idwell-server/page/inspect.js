// The Inspect section.

import * as api from "./api.js";
import { bitStrip } from "./bits.js";
import { byId, counted, element, facts, offer, problem } from "./dom.js";
import { describeTime } from "./time.js";

const MOST_LINES = 50;
const LONGEST_LINE = 500;
const TYPING_PAUSE_MS = 150;
const EXAMPLES = ["017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "175928847299117063", "507f1f77bcf86cd799439011"];

const form = byId("inspect-form", HTMLFormElement);
const ids = byId("inspect-ids", HTMLTextAreaElement);
const kind = byId("inspect-as", HTMLSelectElement);
const near = byId("inspect-near", HTMLInputElement);
const status = byId("inspect-status", HTMLElement);
const results = byId("inspect-results", HTMLElement);

let latest = new AbortController();
let pause = 0;

export function startInspect() {
  form.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(read, TYPING_PAUSE_MS);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    read();
  });
  byId("inspect-examples", HTMLButtonElement).addEventListener("click", () => showIds(EXAMPLES, ""));
}

/** @param {string[]} kinds */
export function offerToInspect(kinds) {
  offer(kind, kinds);
}

/**
 * @param {string[]} texts
 * @param {string} readAs A kind, or empty for any.
 */
export function showIds(texts, readAs) {
  offer(kind, [readAs]);
  [ids.value, kind.value, near.value] = [texts.join("\n"), readAs, ""];
  ids.focus();
  read();
}

async function read() {
  clearTimeout(pause);
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  const lines = ids.value.split("\n").map((line) => line.trim()).filter(Boolean);
  ids.rows = Math.min(Math.max(lines.length, 2), 8);
  const reading = Promise.all(lines.slice(0, MOST_LINES).map((line) => card(line, signal)));
  const [cards, summary] = await reading.then(
    (cards) => /** @type {const} */ ([cards, summarize(lines.length)]),
    (error) => /** @type {const} */ ([[problem(error)], "Nothing was read."]),
  );
  if (signal.aborted) return;
  results.replaceChildren(...cards);
  status.textContent = summary;
}

/** @param {number} lines */
function summarize(lines) {
  if (lines <= MOST_LINES) return lines ? `Read ${counted(lines, "line")}.` : "";
  return `Read the first ${MOST_LINES} of ${counted(lines, "line")}. For more, use idwell inspect.`;
}

/**
 * @param {string} line
 * @param {AbortSignal} signal
 */
async function card(line, signal) {
  const isTooLong = line.length > LONGEST_LINE;
  const { readings, bits, error } = isTooLong
    ? { readings: [], bits: [], error: `This line has over ${LONGEST_LINE} characters, so it was not read.` }
    : await api.inspect(line, { as: kind.value, near: near.value.trim() }, signal);
  const advice = near.value.trim() ? "The nearest is first." : "Choose a kind, or give a date.";
  return element(
    "article",
    { class: "card" },
    element("h3", { class: "mono" }, isTooLong ? `${line.slice(0, 60)}…` : line),
    error && problem(error),
    readings.length > 1 && element("p", { class: "status" }, `${readings.length} layouts fit. ${advice}`),
    ...readings.map((reading, place) => view(reading, bits[place], line)),
  );
}

/**
 * @param {api.Reading} reading
 * @param {import("./bits.js").Segment[]} segments
 * @param {string} line
 */
function view({ kind, id, time, unix_ns, fields, notes }, segments, line) {
  const when = unix_ns === undefined ? undefined : describeTime(unix_ns);
  return element(
    "div",
    { class: "reading" },
    element("h4", {}, kind, when && element("span", { class: "muted" }, ` · ${when.relative}`)),
    facts([
      ["Canonical form", id === line ? undefined : id],
      ["UTC", time],
      ["Local time", when?.local],
      ...Object.entries(fields),
    ]),
    bitStrip(segments),
    notes.length > 0 && element("ul", { class: "notes" }, ...notes.map((note) => element("li", {}, note))),
  );
}
