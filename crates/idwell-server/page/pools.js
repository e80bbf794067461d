// The Pools section, kept up to date while the page is in view.

import * as api from "./api.js";
import { byId, counted, element, facts, problem } from "./dom.js";
import { rough } from "./time.js";

const REFRESH_MS = 3000;
const MOST_SLOTS = 100;

const list = byId("pools-list", HTMLElement);

/**
 * @param {(kinds: string[]) => void} onKinds Told of the pools that callers can name.
 * @returns {() => void} Refreshes the section at once.
 */
export function startPools(onKinds) {
  let [timer, turn] = [0, 0];

  async function refresh() {
    clearTimeout(timer);
    const mine = ++turn;
    let isAllowed = true;
    try {
      const { pools, unreadable } = await api.pools();
      if (mine !== turn) return;
      onKinds(pools.flatMap(({ name }) => (name === null ? [] : [`pool:${name}`])));
      const cards = [...unreadable.map(problem), ...pools.map(card)];
      show(cards.length > 0 ? cards : [none()]);
    } catch (error) {
      if (mine !== turn) return;
      isAllowed = !(error instanceof api.Unauthorized);
      show([problem(error)]);
    }
    if (isAllowed && !document.hidden) timer = setTimeout(refresh, REFRESH_MS);
  }

  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  return refresh;
}

/** @param {HTMLElement[]} cards */
function show(cards) {
  const selection = getSelection();
  const isBeingCopied = selection?.type === "Range" && list.contains(selection.anchorNode);
  if (!isBeingCopied) list.replaceChildren(...cards);
}

function none() {
  const command = element("code", {}, "idwell pool create NAME snowflake");
  return element("p", { class: "muted" }, "There are no pools yet. Make one with ", command, ".");
}

/** @param {api.Pool} pool */
function card(pool) {
  const { name, kind, layout, node_range, ends, life_left_s, next_ticket, tickets_left, slots, notice } = pool;
  const unlisted = slots.length - MOST_SLOTS;
  return element(
    "article",
    { class: "card" },
    element("h3", {}, name ?? "unnamed", element("span", { class: "muted" }, ` · ${kind}`)),
    notice !== null && element("p", { class: pool.stopped || pool.paused_until ? "problem" : "status" }, notice),
    facts([
      ["Nodes", node_range?.join(" to ")],
      ["Live slots", layout && String(slots.length)],
      ["Runs out", ends && `${ends.split("T")[0]}${life_left_s ? `, in ${rough(life_left_s * 1000)}` : ""}`],
      ["Next unreserved ticket", next_ticket],
      ["Tickets left", tickets_left && BigInt(tickets_left).toLocaleString("en")],
      ["Strict", pool.strict ? "stops at every failover" : undefined],
      ["Store's history last changed", pool.history_changed ?? undefined],
      ["Layout", layout === kind ? undefined : layout],
    ]),
    slots.length > 0 && table(slots.slice(0, MOST_SLOTS)),
    unlisted > 0 && element("p", { class: "status" }, `idwell pool show lists ${counted(unlisted, "more slot")}.`),
  );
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
      element("td", { class: "holder" }, `${host}, process ${pid}`),
      element("td", {}, rough(time_left_ms)),
    ),
  );
  return element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
}
