// Asking the server on a section's behalf, so that no section shows an answer that is out of date.

import { Unavailable, Unreachable } from "./api.js";
import { element, problem } from "./dom.js";

const PATIENCE_MS = 500;

/** @type {Set<(wasDown: boolean) => void>} What to do for each question that the server was in no state to answer. */
const unanswered = new Set();

/**
 * @typedef {object} Question
 * @property {(signal: AbortSignal) => Promise<void>} answer Calls the server, and shows the reply.
 * @property {(notice: HTMLElement, error?: unknown) => void} showInstead Replaces the last reply with a notice:
 *   that the server is slow, or what went wrong.
 * @property {() => void} [onRecovery] Takes the place of asking again, once an outage is over.
 * @property {number} [patienceMs] How long the last reply may stay while the next is awaited.
 */

/**
 * Each `ask` cancels the one before it.
 * @param {Question} question
 */
export function asker({ answer, showInstead, onRecovery, patienceMs = PATIENCE_MS }) {
  let latest = new AbortController();

  function cancel() {
    latest.abort();
  }

  async function ask() {
    cancel();
    latest = new AbortController();
    const { signal } = latest;
    const slow = setTimeout(() => signal.aborted || showInstead(waiting()), patienceMs);
    try {
      await answer(signal);
    } catch (error) {
      if (signal.aborted) return;
      showInstead(problem(error), error);
      if (error instanceof Unavailable) awaitRecovery(error, signal);
    } finally {
      clearTimeout(slow);
    }
  }

  /**
   * @param {Unavailable} error
   * @param {AbortSignal} signal
   */
  function awaitRecovery(error, signal) {
    /** @param {boolean} wasDown */
    function recover(wasDown) {
      if (!onRecovery) return void ask();
      // A pool can refuse while the server and its store are well. That refusal still holds.
      if (!wasDown && !(error instanceof Unreachable)) return;
      cancel();
      onRecovery();
    }
    unanswered.add(recover);
    signal.addEventListener("abort", () => unanswered.delete(recover));
  }

  return { ask, cancel };
}

/**
 * Call this whenever the server is known to answer.
 * @param {boolean} wasDown Whether it or its store has just come back.
 */
export function recoverAll(wasDown) {
  for (const recover of [...unanswered]) recover(wasDown);
}

function waiting() {
  return element("p", { class: "status" }, "Waiting for the server…");
}
