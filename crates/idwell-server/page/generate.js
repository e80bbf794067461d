// The Generate section.

import * as api from "./api.js";
import { copy } from "./copy.js";
import { byId, counted, offer } from "./dom.js";
import { asker } from "./question.js";

const USUAL_KIND = "uuid7";
/** A text box with 100,000 lines stalls the browser for seconds. */
const MOST_SHOWN = 1000;

const form = byId("generate-form", HTMLFormElement);
const button = byId("generate-button", HTMLButtonElement);
const kind = byId("generate-kind", HTMLSelectElement);
const count = byId("generate-count", HTMLInputElement);
const fields = byId("generate-fields", HTMLInputElement);
const scope = byId("generate-scope", HTMLInputElement);
const inspect = byId("generate-inspect", HTMLButtonElement);
const complaint = byId("generate-problem", HTMLElement);
const result = byId("generate-result", HTMLElement);
const output = byId("generate-ids", HTMLTextAreaElement);
const status = byId("generate-status", HTMLElement);

const question = asker({ answer: showNew, showInstead, onRecovery });
/** @type {string[]} */
let ids = [];
let madeAs = "";
/** @type {string[]} The kinds that are series. */
let series = [];

/** @param {{onMade: () => void, onInspect: (id: string, kind: string) => void}} listeners */
export function startGenerate({ onMade, onInspect }) {
  offer(kind, [USUAL_KIND]);
  kind.addEventListener("change", fitToKind);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (button.ariaDisabled !== "true") generate().then(onMade);
  });
  byId("generate-copy", HTMLButtonElement).addEventListener("click", () => copy(ids.join("\n"), status));
  inspect.addEventListener("click", () => ids[0] && onInspect(ids[0], madeAs));
}

/** @param {string[]} kinds */
export function offerToGenerate(kinds) {
  offer(kind, kinds);
}

/** @param {string[]} kinds */
export function markSeries(kinds) {
  series = kinds;
  fitToKind();
}

/** A series has scopes, where another kind has fields. */
function fitToKind() {
  const isSeries = series.includes(kind.value);
  scope.labels?.forEach((label) => (label.hidden = !isSeries));
  fields.labels?.forEach((label) => (label.hidden = isSeries));
}

async function generate() {
  // A button that is really disabled would lose the keyboard's focus.
  button.ariaDisabled = "true";
  complaint.replaceChildren();
  // IDs from an earlier request must not pass for new ones.
  ids = [];
  output.value = status.textContent = "";
  await question.ask();
  button.ariaDisabled = "false";
}

/** @param {AbortSignal} signal */
async function showNew(signal) {
  const wanted = kind.value;
  const pinned = fields.value.split("=").map((part) => part.trim()).join("=").split(/[\s,]+/).filter(Boolean);
  const isSeries = series.includes(wanted);
  ids = await api.generate(wanted, count.value.trim(), isSeries ? [] : pinned, isSeries ? scope.value : "", signal);
  madeAs = wanted;
  // A series' number is plain text, with nothing to take apart.
  inspect.hidden = isSeries;
  complaint.replaceChildren();
  output.value = ids.slice(0, MOST_SHOWN).join("\n");
  output.rows = Math.min(ids.length, 10);
  result.hidden = false;
  const cut = ids.length > MOST_SHOWN ? ` The box shows ${counted(MOST_SHOWN, "ID")}, and Copy takes them all.` : "";
  status.textContent = `Made ${counted(ids.length, "ID")}.${cut}`;
}

/** @param {HTMLElement} notice */
function showInstead(notice) {
  result.hidden = true;
  complaint.replaceChildren(notice);
}

/** Asking again would use up IDs that nobody may want by now. */
function onRecovery() {
  complaint.replaceChildren();
  status.textContent = "The server answers now. Press Generate again.";
}
