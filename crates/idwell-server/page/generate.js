// The Generate section.

import * as api from "./api.js";
import { byId, counted, offer, problem } from "./dom.js";

const USUAL_KIND = "uuid7";

const form = byId("generate-form", HTMLFormElement);
const button = byId("generate-button", HTMLButtonElement);
const kind = byId("generate-kind", HTMLSelectElement);
const count = byId("generate-count", HTMLInputElement);
const fields = byId("generate-fields", HTMLInputElement);
const complaint = byId("generate-problem", HTMLElement);
const result = byId("generate-result", HTMLElement);
const output = byId("generate-ids", HTMLTextAreaElement);
const status = byId("generate-status", HTMLElement);

let madeAs = "";

/** @param {{onMade: () => void, onInspect: (id: string, kind: string) => void}} listeners */
export function startGenerate({ onMade, onInspect }) {
  offer(kind, [USUAL_KIND]);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (button.ariaDisabled !== "true") generate().then(onMade);
  });
  byId("generate-copy", HTMLButtonElement).addEventListener("click", copy);
  byId("generate-inspect", HTMLButtonElement).addEventListener("click", () =>
    onInspect(output.value.split("\n", 1)[0], madeAs),
  );
}

/** @param {string[]} kinds */
export function offerToGenerate(kinds) {
  offer(kind, kinds);
}

async function generate() {
  const wanted = kind.value;
  const pinned = fields.value.split("=").map((part) => part.trim()).join("=").split(/[\s,]+/).filter(Boolean);
  // A button that is really disabled would lose the keyboard's focus.
  button.ariaDisabled = "true";
  complaint.replaceChildren();
  status.textContent = "";
  try {
    const ids = await api.generate(wanted, count.valueAsNumber, pinned);
    madeAs = wanted;
    output.value = ids.join("\n");
    output.rows = Math.min(ids.length, 10);
    result.hidden = false;
    status.textContent = `Made ${counted(ids.length, "ID")}.`;
  } catch (error) {
    // IDs from an earlier request must not pass for new ones.
    result.hidden = true;
    complaint.replaceChildren(problem(error));
  } finally {
    button.ariaDisabled = "false";
  }
}

async function copy() {
  try {
    await navigator.clipboard.writeText(output.value);
    status.textContent = "Copied.";
  } catch {
    // Over plain HTTP beyond loopback there is no navigator.clipboard.
    output.select();
    status.textContent = document.execCommand("copy") ? "Copied." : "Selected. Copy them with your keyboard.";
  }
}
