// Times and durations for people.

import { counted } from "./dom.js";

/** @type {[name: string, ms: number][]} */
const UNITS = [
  ["year", 31_557_600_000],
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];
const LOCAL = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

/**
 * A duration in whole units, of which there are at least two unless they are seconds.
 * @param {number} ms
 */
export function rough(ms) {
  const [name, size] = UNITS.find(([, size]) => ms >= 2 * size) ?? ["second", 1000];
  return ms < 1000 ? "under a second" : counted(Math.floor(ms / size), name);
}

/**
 * @param {string} unixNs
 * @returns {{local?: string, relative: string}} No local time if it is beyond what a Date holds.
 */
export function describeTime(unixNs) {
  const ns = BigInt(unixNs);
  const ms = Number((ns < 0n ? ns - 999_999n : ns) / 1_000_000n);
  const [date, age] = [new Date(ms), Date.now() - ms];
  const relative = age > 0 ? `${rough(age)} ago` : `in ${rough(-age)}`;
  return {
    local: Number.isNaN(date.getTime()) ? undefined : LOCAL.format(date),
    relative: Math.abs(age) < 1000 ? "just now" : relative,
  };
}
