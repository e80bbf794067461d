// The server's token: asked for when a request is refused, and kept in memory alone.

import { byId, problem } from "./dom.js";

const dialog = byId("token-dialog", HTMLDialogElement);
const input = byId("token", HTMLInputElement);
const complaint = byId("token-problem", HTMLElement);

let token = "";
/** @type {Promise<boolean> | undefined} */
let question;
let onChange = () => {};

/** The token as a header's value takes it: one character for each byte of its UTF-8. */
export function currentToken() {
  return token;
}

/** @param {() => void} listener Called when the user has given a token, right or wrong. */
export function onNewToken(listener) {
  onChange = listener;
}

/**
 * Gets a token other than the one refused. Requests that are refused together share one question.
 * @param {string} refused
 * @returns {Promise<boolean>} False if the user declines.
 */
export async function replaceToken(refused) {
  if (token !== refused) return true;
  question ??= ask().finally(() => (question = undefined));
  return question;
}

async function ask() {
  complaint.replaceChildren(token && problem("The server did not accept the last token."));
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  const typed = input.value.trim();
  input.value = "";
  if (!dialog.returnValue) return false;
  token = Array.from(new TextEncoder().encode(typed), (byte) => String.fromCharCode(byte)).join("");
  onChange();
  return true;
}
