// The Design section. The server does all the arithmetic.

import * as api from "./api.js";
import { bitStrip } from "./bits.js";
import { command } from "./copy.js";
import { byId, element, facts, problem } from "./dom.js";
import { asker } from "./question.js";

const TYPING_PAUSE_MS = 100;

const form = byId("design-form", HTMLFormElement);
const kind = byId("design-kind", HTMLInputElement);
const count = byId("design-count", HTMLInputElement);
const widths = byId("design-widths", HTMLElement);
const result = byId("design-result", HTMLElement);
const needs = byId("plan-form", HTMLFormElement);
const planned = byId("plan-result", HTMLElement);

const explanation = asker({ answer: showExplanation, showInstead: (notice) => result.replaceChildren(notice) });
const planning = asker({ answer: showPlan, showInstead: showNoPlan });
let pause = 0;

export function startDesign() {
  form.addEventListener("input", ({ target }) => {
    if (target === kind) widths.replaceChildren();
    if (target !== count) forgetPlan();
    explanation.cancel();
    clearTimeout(pause);
    pause = setTimeout(explain, TYPING_PAUSE_MS);
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  needs.addEventListener("submit", (event) => {
    event.preventDefault();
    planning.ask();
  });
}

/**
 * Suggests the kinds, and explains the one that is chosen.
 * @param {string[]} kinds
 */
export function offerToDesign(kinds) {
  byId("design-kinds", HTMLDataListElement).replaceChildren(...kinds.map((name) => new Option(name)));
  explain();
}

function explain() {
  clearTimeout(pause);
  explanation.ask();
}

/** @param {AbortSignal} signal */
async function showExplanation(signal) {
  const text = kind.value.trim();
  if (!text) return result.replaceChildren();
  const about = await api.explain(text, count.value.trim(), signal);
  if (about.layout && !widths.hasChildNodes()) offerWidths(about.layout);
  result.replaceChildren(view(about));
}

/**
 * A box for each field's width, which rewrites the layout's text.
 * @param {string} layout
 */
function offerWidths(layout) {
  const parts = layout.split(",");
  parts.forEach((part, place) => {
    if (part.includes("=")) return;
    const [name, bits] = part.split(":");
    const input = element("input", { type: "number", min: "1", value: bits });
    input.addEventListener("input", () => {
      parts[place] = `${name}:${input.value}`;
      kind.value = parts.join(",");
    });
    widths.append(element("label", { class: "narrow" }, `${name} bits`, input));
  });
}

/** @param {api.Explanation} about */
function view(about) {
  const odds = about.collision_probability;
  const isForPools = about.layout !== undefined && about.bits <= 64 && !about.obstacle;
  return element(
    "article",
    { class: "card" },
    bitStrip(about.segments),
    facts([
      ["Bits", String(about.bits)],
      ["First time", about.begins],
      ["Last time", about.ends],
      ["Nodes", about.nodes && BigInt(about.nodes).toLocaleString("en")],
      ["IDs a second on each node", about.ids_per_second ? figure(about.ids_per_second) : "no limit"],
      ["Odds of a repeat", odds === undefined ? undefined : chance(odds)],
    ]),
    about.collision_assumption && element("p", { class: "status" }, `The odds hold if ${about.collision_assumption}.`),
    about.obstacle && problem(about.obstacle),
    isForPools && command(`idwell pool create ids ${about.layout}`),
    list("Reveals", about.reveals.length ? about.reveals : ["nothing"]),
    list("Fits", Object.values(about.fits).map(verdict)),
    list("Sorts by time", Object.values(about.sorts).map(verdict)),
  );
}

/** @param {api.Verdict} verdict */
function verdict({ label, answer, until, reason }) {
  return `${label}: ${until ? `until ${until}` : answer}; ${reason}`;
}

/**
 * @param {string} title
 * @param {string[]} lines
 */
function list(title, lines) {
  const items = lines.map((line) => element("li", {}, line));
  return element("div", {}, element("h3", {}, title), element("ul", { class: "notes" }, ...items));
}

/** @param {number} value */
function figure(value) {
  return value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

/** @param {number} probability */
function chance(probability) {
  if (probability >= 0.9999) return "over 99.99%";
  if (probability >= 0.001) return `${(probability * 100).toFixed(2)}%`;
  return probability ? probability.toExponential(2) : "0";
}

/** @param {AbortSignal} signal */
async function showPlan(signal) {
  const plan = await api.plan(new FormData(needs), signal);
  if ("error" in plan) {
    showNoPlan(problem(plan.error));
    return planned.append(list("Do one of these", plan.remedies));
  }
  planned.replaceChildren(
    facts(Object.entries(plan.headroom).map(([need, times]) => [`Headroom in ${need}`, `${figure(times)}×`])),
  );
  setLayout(plan.layout);
}

/**
 * Takes the explanation away too, since it would pass for the plan. What the user typed stays.
 * @param {HTMLElement} notice
 */
function showNoPlan(notice) {
  planned.replaceChildren(notice);
  explanation.cancel();
  widths.replaceChildren();
  result.replaceChildren();
}

/** A plan's headroom is not that of a layout edited since. */
function forgetPlan() {
  planning.cancel();
  planned.replaceChildren();
}

/** @param {string} layout */
function setLayout(layout) {
  kind.value = layout;
  widths.replaceChildren();
  explain();
}
