// The Inspect section.

import * as api from "./api.js";
import { byId, counted, element, offer, problem } from "./dom.js";
import { asker } from "./question.js";
import { candidates, readingView } from "./readings.js";

const MOST_LINES = 50;
/** Escaping makes a character up to 9 bytes, and the server takes a request of 16 KiB. */
const LONGEST_LINE = 1500;
const TYPING_PAUSE_MS = 150;
const EXAMPLES = [
  "017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
  "https://x.com/a/status/1593529510183055360",
  "175928847299117063",
  "507f1f77bcf86cd799439011",
];

const form = byId("inspect-form", HTMLFormElement);
const ids = byId("inspect-ids", HTMLTextAreaElement);
const kind = byId("inspect-as", HTMLSelectElement);
const near = byId("inspect-near", HTMLInputElement);
const status = byId("inspect-status", HTMLElement);
const results = byId("inspect-results", HTMLElement);

const question = asker({ answer: showCards, showInstead });
/** @type {Map<string, string>} The kind that the user picked for a line, among those that fit it. */
const picks = new Map();
/** @type {{id: string, kind: string} | undefined} An ID from Generate, whose kind is therefore known. */
let made;
let pause = 0;

export function startInspect() {
  form.addEventListener("input", ({ target }) => {
    if (target !== ids) picks.clear();
    clearTimeout(pause);
    pause = setTimeout(read, TYPING_PAUSE_MS);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    read();
  });
  byId("inspect-examples", HTMLButtonElement).addEventListener("click", () => showIds(EXAMPLES));
}

/** @param {string[]} kinds */
export function offerToInspect(kinds) {
  offer(kind, kinds);
}

/**
 * Reads this ID alone as `kind`. Whatever is pasted next is detected as usual.
 * @param {string} id
 * @param {string} kind
 */
export function showMade(id, kind) {
  made = { id, kind };
  showIds([id]);
}

/** @param {string[]} texts */
function showIds(texts) {
  [ids.value, kind.value, near.value] = [texts.join("\n"), "", ""];
  ids.focus();
  read();
}

function read() {
  clearTimeout(pause);
  question.ask();
}

/** @param {AbortSignal} signal */
async function showCards(signal) {
  const lines = ids.value.split("\n").map((line) => line.trim()).filter(Boolean);
  ids.rows = Math.min(Math.max(lines.length, 2), 8);
  if (made && !lines.includes(made.id)) made = undefined;
  const cards = await Promise.all(lines.slice(0, MOST_LINES).map((line) => card(line, signal)));
  results.replaceChildren(...cards);
  status.textContent = summarize(lines.length);
}

/**
 * @param {HTMLElement} notice
 * @param {unknown} [error]
 */
function showInstead(notice, error) {
  results.replaceChildren(notice);
  status.textContent = error === undefined ? "" : "Nothing was read.";
}

/** @param {number} lines */
function summarize(lines) {
  const how = kind.value && ` as ${kind.value}`;
  if (lines <= MOST_LINES) return lines ? `Read ${counted(lines, "line")}${how}.` : "";
  return `Read the first ${MOST_LINES} of ${counted(lines, "line")}${how}. For more, use idwell inspect.`;
}

/**
 * @param {string} line
 * @param {AbortSignal} signal
 */
async function card(line, signal) {
  const isTooLong = line.length > LONGEST_LINE;
  const hints = { as: kind.value || (line === made?.id ? made.kind : ""), near: near.value.trim() };
  const inspection = isTooLong
    ? { readings: [], bits: [], error: `This line has over ${counted(LONGEST_LINE, "character")}, so it was not read.` }
    : await api.inspect(line, hints, signal);
  return element(
    "article",
    { class: "card" },
    element("h3", { class: "mono" }, isTooLong ? `${line.slice(0, 60)}…` : line),
    inspection.error && problem(inspection.error),
    ...views(inspection, line, hints.near),
  );
}

/**
 * @param {api.Inspection} inspection
 * @param {string} line
 * @param {string} date What the readings are ranked by, or empty.
 */
function views(inspection, line, date) {
  const { readings, bits } = inspection;
  const fit = `${readings.length} kinds fit`;
  if (new Set(readings.map(({ unix_ns }) => unix_ns)).size > 1) {
    return candidates(inspection, line, {
      legend: date
        ? `${fit}. The nearest to ${date} is first.`
        : `${fit}, and the ID does not say which is right. Pick the one that it came from, or fill in “Made near”.`,
      picked: picks.get(line) ?? (date ? readings[0].kind : undefined),
      onPick: (picked) => picks.set(line, picked),
    });
  }
  return [
    readings.length > 1 && element("p", { class: "status" }, `${fit} equally well.`),
    ...readings.map((reading, place) => readingView(reading, bits[place], line)),
  ];
}
