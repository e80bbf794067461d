// Copying to the clipboard.

import { breakable, button, element } from "./dom.js";

/**
 * @param {string} text
 * @param {HTMLElement} status Is told how it went.
 */
export async function copy(text, status) {
  try {
    await navigator.clipboard.writeText(text);
    status.textContent = "Copied.";
  } catch {
    // Over plain HTTP beyond loopback there is no navigator.clipboard.
    status.textContent = copyBySelection(text) ? "Copied." : "The browser refused. Select the text, and copy that.";
  }
}

/** @param {string} text */
function copyBySelection(text) {
  const hidden = element("pre", { class: "offstage" }, text);
  document.body.append(hidden);
  getSelection()?.selectAllChildren(hidden);
  const isCopied = document.execCommand("copy");
  hidden.remove();
  return isCopied;
}

/**
 * A shell command, with a button that copies it.
 * @param {string} text
 */
export function command(text) {
  const code = element("code", {}, ...breakable(text));
  const status = element("span", { class: "muted", role: "status" });
  return element("div", { class: "command" }, code, button("Copy", () => copy(text, status)), status);
}
