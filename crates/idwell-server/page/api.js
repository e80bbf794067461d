// The server's HTTP API. IDs and field values are strings from end to end.

import { currentToken, replaceToken } from "./token.js";

/**
 * @typedef {Record<string, string>} Fields
 * @typedef {{kind: string, id: string, time?: string, unix_ns?: string, fields: Fields, notes: string[]}} Reading
 * @typedef {{readings: Reading[], bits: import("./bits.js").Segment[][], error?: string}} Inspection
 * @typedef {{node: string, fields: Fields, host: string, pid: number, time_left_ms: number}} Slot
 *
 * @typedef {object} Pool
 * @property {string | null} name
 * @property {string} kind
 * @property {string} [layout]
 * @property {[string, string]} [node_range]
 * @property {string} [ends]
 * @property {number} [life_left_s]
 * @property {{label: string, node: string}[]} [assignments]
 * @property {string | null} [template]
 * @property {string | null} [tz]
 * @property {string | null} [next_ticket]
 * @property {string | null} [tickets_left]
 * @property {boolean} [strict]
 * @property {boolean} [stopped]
 * @property {string | null} history_changed
 * @property {string | null} paused_until
 * @property {string | null} notice
 * @property {Slot[]} slots
 *
 * @typedef {{label: string, answer: string, until?: string, reason: string}} Verdict
 * @typedef {{layout: string, headroom: Record<string, number>}} Plan
 * @typedef {{error: string, remedies: string[]}} Shortfall
 *
 * @typedef {object} Explanation
 * @property {string} [layout]
 * @property {number} bits
 * @property {import("./bits.js").Segment[]} segments
 * @property {string} [begins]
 * @property {string} [ends]
 * @property {string} [nodes]
 * @property {number} [ids_per_second]
 * @property {string[]} reveals
 * @property {Record<string, Verdict>} fits
 * @property {Record<string, Verdict>} sorts
 * @property {string} [obstacle]
 * @property {number} [collision_probability]
 * @property {string} [collision_assumption]
 */

/** Twice what the server takes, by default, to refuse a batch that it cannot issue. */
const DEADLINE_S = 30;

/** A failure that is no fault of the request, which may succeed later. */
export class Unavailable extends Error {}

/** The server is stopped, hung or out of reach. */
export class Unreachable extends Unavailable {}

/** A refusal for want of the token, which the user has not given. */
export class Unauthorized extends Unreachable {}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<{generate: string[], inspect: string[]}>}
 */
export function kinds(signal) {
  return request("v1/kinds", { signal });
}

/**
 * Never asks for the token, since it runs unbidden.
 * @param {AbortSignal} signal
 * @returns {Promise<{pools: Pool[], unreadable: string[]}>}
 */
export function pools(signal) {
  return request("v1/pools", { signal }, false);
}

/**
 * @param {string} text
 * @param {{as: string, near: string}} hints Either may be empty.
 * @param {AbortSignal} signal
 * @returns {Promise<Inspection>}
 */
export function inspect(text, hints, signal) {
  const query = new URLSearchParams([["bits", "true"], ...Object.entries(hints).filter(([, value]) => value)]);
  return request(`v1/inspect/${segment(text)}?${query}`, { signal });
}

/**
 * @param {string} kind
 * @param {string} count Empty for no odds.
 * @param {AbortSignal} signal
 * @returns {Promise<Explanation>}
 */
export function explain(kind, count, signal) {
  return request(`v1/explain/${segment(kind)}?${new URLSearchParams(count ? { count } : {})}`, { signal });
}

/**
 * @param {FormData} needs
 * @param {AbortSignal} signal
 * @returns {Promise<Plan | Shortfall>}
 */
export function plan(needs, signal) {
  const query = new URLSearchParams();
  needs.forEach((value, name) => query.append(name, String(value).trim()));
  return request(`v1/plan?${query}`, { signal });
}

/** @param {string} text */
function segment(text) {
  // A browser takes "." and ".." in a path as steps, escaped or not. With a space after them, it does not.
  return encodeURIComponent(/^\.\.?$/.test(text) ? `${text} ` : text.toWellFormed());
}

/**
 * @param {string} kind
 * @param {string} count
 * @param {string[]} fields Each as NAME=VALUE.
 * @param {string} scope Empty for none.
 * @param {AbortSignal} signal
 * @returns {Promise<string[]>}
 */
export async function generate(kind, count, fields, scope, signal) {
  const query = new URLSearchParams([["n", count], ...fields.map((field) => ["field", field])]);
  if (scope !== "") query.set("scope", scope);
  return (await request(`v1/ids/${segment(kind)}?${query}`, { method: "POST", signal })).ids;
}

/**
 * @param {string} url
 * @param {{method?: string, signal: AbortSignal}} options
 * @returns {Promise<any>} The reply's JSON. A refusal is thrown, with its remedy as the `cause`.
 */
async function request(url, options, mayAsk = true) {
  const token = currentToken();
  const { status, body } = await exchange(url, options, token);
  options.signal.throwIfAborted();
  if (status === 200 && body) return body;
  if (status === 401) {
    if (mayAsk && (await replaceToken(token))) return request(url, options);
    throw new Unauthorized("This server needs its token.");
  }
  if (body?.detail) throw new (status >= 500 ? Unavailable : Error)(body.detail, { cause: body.help });
  // The server explains its own failures, so this one is from a proxy in front of it.
  if (status >= 500) throw new Unreachable(`The server does not answer (status ${status}).`);
  throw new Error(`The reply could not be read (status ${status}).`);
}

/**
 * @param {string} url
 * @param {{method?: string, signal: AbortSignal}} options
 * @param {string} token
 * @returns {Promise<{status: number, body: any}>} No body unless it is JSON.
 */
async function exchange(url, { method, signal }, token) {
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  const deadline = AbortSignal.timeout(DEADLINE_S * 1000);
  try {
    const response = await fetch(url, { method, headers, signal: AbortSignal.any([signal, deadline]) });
    const isJson = response.headers.get("Content-Type")?.includes("json");
    return { status: response.status, body: isJson ? await response.json() : undefined };
  } catch {
    const failure = deadline.aborted ? `did not answer in ${DEADLINE_S} seconds` : "does not answer";
    throw new Unreachable(`The server ${failure}.`, { cause: "Check that it is running." });
  }
}
