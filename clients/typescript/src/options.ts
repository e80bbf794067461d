import { IdwellError } from "./error.js";
import { LONGEST_TIMER_MS } from "./platform.js";

/** How to reach the servers, and how long to wait for them. */
export interface Options {
  /** Base URLs, `http` or `https`, with or without a path. They are tried in turn, and one that works is kept. */
  servers: readonly string[];
  /** The servers' bearer token. */
  token?: string | undefined;
  /** For `Snowflakes`: node fields to pin, such as `{ datacenter: 3 }`. */
  fields?: Readonly<Record<string, number | bigint>> | undefined;
  /** For `Snowflakes`: the name that `idwell pool show` prints for this holder. */
  host?: string | undefined;
  /** For `Tickets`: how many to reserve at once, from 1 to 2^30. By default it follows demand. */
  blockSize?: number | undefined;
  /** The longest that opening or a call waits, not counting time that the process was frozen. The default is 5,000. */
  waitMs?: number | undefined;
  /** The time limit of each request, its body included. The default is 2,000. */
  requestTimeoutMs?: number | undefined;
  /** Ends the opening, which then rejects with the signal's reason. It has no effect once the client is open. */
  signal?: AbortSignal | undefined;
  /** The wall clock, in Unix milliseconds. The default is `Date.now`. A wrong clock cannot repeat an ID. */
  now?: (() => number) | undefined;
  /** What to call in place of the global `fetch`, as for a private CA or a proxy. It must pass `init` on. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export type Settings = ReturnType<typeof settingsOf>;

export const LARGEST_BLOCK = 2 ** 30;

/** Fills in the defaults. It checks types as well as values, since a caller in JavaScript has no compiler to do it. */
export function settingsOf(pool: string, options: Options | undefined) {
  const name = typeof pool === "string" ? pool.replace(/^pool:/, "") : "";
  check(/^[!-~]+$/.test(name), 'the pool must be a name, such as "orders"');
  check(Array.isArray(options?.servers) && options.servers.length > 0, "servers must be an array of one or more URLs");

  const {
    token = "",
    fields = {},
    host,
    blockSize,
    waitMs = 5000,
    requestTimeoutMs = 2000,
    now,
    fetch: send,
  } = options;
  check(typeof token === "string" && /^[ -~]*$/.test(token.trim()), "token must be one line of printable ASCII");
  check(Object.prototype.toString.call(fields) === "[object Object]", "fields must be an object of names and integers");
  check(host === undefined || (typeof host === "string" && /^[!-~]+$/.test(host)), "host must be one ASCII word");
  check(blockSize === undefined || isCount(blockSize, LARGEST_BLOCK), "blockSize must be an integer from 1 to 2^30");
  check(isCount(waitMs, LONGEST_TIMER_MS), "waitMs must be an integer from 1 to 2^31 - 1");
  check(isCount(requestTimeoutMs, LONGEST_TIMER_MS), "requestTimeoutMs must be an integer from 1 to 2^31 - 1");
  check(now === undefined || (typeof now === "function" && Number.isFinite(now())), "now must return a number");
  check(send === undefined || typeof send === "function", "fetch must be a function");
  return {
    pool: `pool:${encodeURIComponent(name)}`,
    servers: [...new Set(options.servers.map(baseUrl))],
    token: token.trim(),
    fields: Object.entries(fields).map(pinnedField),
    host: host?.slice(0, 64),
    blockSize,
    waitMs,
    requestTimeoutMs,
    now: now ? () => Math.floor(now()) : () => Date.now(),
    fetch: (url: string, init: RequestInit) => (send ?? fetch)(url, init),
  };
}

export function check(holds: boolean, message: string): asserts holds {
  if (!holds) throw new IdwellError("invalid_argument", message);
}

function isCount(value: number, most: number): boolean {
  return Number.isInteger(value) && value >= 1 && value <= most;
}

/** The messages name a URL by its place, since the text may hold a password. */
function baseUrl(text: string, index: number): string {
  let url;
  try {
    url = new URL(text);
  } catch {
    // Refused below.
  }
  check(url?.protocol === "http:" || url?.protocol === "https:", `servers[${index}] must be an http or https URL`);
  const base = url.origin + url.pathname;
  check(url.href === base, `servers[${index}] must have no user, password, query or fragment; use the token option`);
  return base.replace(/\/+$/, "");
}

function pinnedField([name, value]: [string, number | bigint]): string {
  const isInteger = typeof value === "bigint" || Number.isSafeInteger(value);
  check(/^\w+$/.test(name) && isInteger && value >= 0, `fields[${JSON.stringify(name)}] must be an integer, 0 or more`);
  return `${name}=${value}`;
}
