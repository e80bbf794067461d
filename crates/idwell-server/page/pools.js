// The Pools section, kept up to date while the page is in view.

import * as api from "./api.js";
import { command } from "./copy.js";
import { button, byId, counted, element, facts, problem } from "./dom.js";
import { patch } from "./patch.js";
import { asker } from "./question.js";
import { rough } from "./time.js";

const REFRESH_MS = 3000;
const MOST_SLOTS = 100;

const list = byId("pools-list", HTMLElement);

/**
 * @param {object} listeners
 * @param {(kinds: string[], series: string[]) => void} listeners.onKinds Told of the pools that callers can name.
 * @param {(wasDown: boolean) => void} listeners.onReply Told whenever the server answers, and takes the token.
 * @param {() => void} listeners.onTokenWanted Told when the user wants to give the token.
 * @returns {() => void} Refreshes the section at once.
 */
export function startPools({ onKinds, onReply, onTokenWanted }) {
  let timer = 0;
  let isDown = false;
  const question = asker({ answer, showInstead, onRecovery() {}, patienceMs: REFRESH_MS });

  function refresh() {
    clearTimeout(timer);
    question.ask();
  }

  function refreshLater() {
    if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
  }

  /** @param {AbortSignal} signal */
  async function answer(signal) {
    const { pools, unreadable } = await api.pools(signal);
    onKinds(kindsOf(pools), kindsOf(pools.filter(({ template }) => template)));
    const cards = [...unreadable.map(problem), ...pools.map(card)];
    patch(list, cards.length > 0 ? cards : none());
    onReply(isDown);
    isDown = false;
    refreshLater();
  }

  /**
   * @param {HTMLElement} notice
   * @param {unknown} [error]
   */
  function showInstead(notice, error) {
    if (error instanceof api.Unauthorized) {
      return patch(list, [element("div", { class: "controls" }, notice, button("Give the token", onTokenWanted))]);
    }
    patch(list, [notice]);
    if (error === undefined) return;
    isDown = true;
    if (!(error instanceof api.Unreachable)) onReply(false);
    refreshLater();
  }

  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  return refresh;
}

/** @param {api.Pool[]} pools */
function kindsOf(pools) {
  return pools.flatMap(({ name }) => (name === null ? [] : [`pool:${name}`]));
}

function none() {
  const advice = "There are no pools yet. To issue Snowflakes under a name, make one in this server's store:";
  return [element("p", { class: "muted" }, advice), command("idwell pool create ids snowflake")];
}

/** @param {api.Pool} pool */
function card(pool) {
  const { name, kind, layout, node_range, ends, life_left_s, next_ticket, tickets_left, slots, notice } = pool;
  const unlisted = slots.length - MOST_SLOTS;
  return element(
    "article",
    { class: "card" },
    element("h3", {}, name ?? "unnamed", element("span", { class: "muted" }, ` · ${kind}`)),
    name === null && element("p", { class: "status" }, whyUnnamed(kind)),
    notice !== null && element("p", { class: pool.stopped || pool.paused_until ? "problem" : "status" }, notice),
    facts([
      ["Nodes", node_range?.join(" to ")],
      ["Live slots", layout && String(slots.length)],
      ["Runs out", ends && `${ends.split("T")[0]}${life_left_s ? `, in ${rough(life_left_s * 1000)}` : ""}`],
      ["Assigned nodes", pool.assignments?.map(({ node, label }) => `${node} to ${label}`).join(", ") || undefined],
      ["Template", pool.template ?? undefined],
      ["Time zone", pool.tz ?? undefined],
      ["Next unreserved ticket", next_ticket ?? undefined],
      ["Tickets left", tickets_left ? BigInt(tickets_left).toLocaleString("en") : undefined],
      ["Strict", pool.strict ? "stops at every failover" : undefined],
      ["Store's history last changed", pool.history_changed ?? undefined],
      ["Layout", layout === kind ? undefined : layout],
    ]),
    slots.length > 0 && table(slots.slice(0, MOST_SLOTS)),
    unlisted > 0 && element("p", { class: "status" }, `idwell pool show lists ${counted(unlisted, "more slot")}.`),
  );
}

/** @param {string} kind */
function whyUnnamed(kind) {
  return `idwell made this pool itself. It serves callers that ask for the kind ${kind}, and not for a pool by name.`;
}

/** @param {api.Slot[]} slots */
function table(slots) {
  const headings = ["Node", "Fields", "Holder", "Time left"].map((name) => element("th", { scope: "col" }, name));
  const rows = slots.map(({ node, fields, host, pid, time_left_ms }) =>
    element(
      "tr",
      {},
      element("td", {}, node),
      element("td", {}, Object.entries(fields).map((pair) => pair.join("=")).join(" ")),
      element("td", {}, `${host}, process ${pid}`),
      element("td", {}, rough(time_left_ms)),
    ),
  );
  return element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
}
