import { IdwellError } from "./error.js";

/** Every ID is below this. */
export const ID_LIMIT = 1n << 63n;

/** A request, without the server's URL. */
export interface Query {
  method: "POST" | "DELETE";
  path: string;
  parameters: Record<string, string | string[] | undefined>;
}

/** The members of a reply, as yet unchecked. */
export type Reply = Record<string, unknown>;

/** Why there is no ID now: when to look again, and what to tell a call whose wait runs out. */
export interface Wait {
  ms: number;
  /** Without it, only a server's reply can end the wait. */
  error?: () => IdwellError;
}

export const FOR_A_REPLY: Wait = { ms: Infinity };

/** The rules of one kind of ID. A source does no I/O and never waits. */
export interface Source {
  /** The least time from a good reply to the next request. */
  readonly restMs: number;
  take(): bigint | Wait;
  /** Whether to ask for more now, before a call has to wait for it. */
  isLow(): boolean;
  /** The request for more. */
  query(): Query;
  /** Takes the reply to `query`, and returns the time until the next is due. A reply that throws changes nothing. */
  accept(reply: Reply): number;
  /** Why a call got nothing although a good reply came while it waited. */
  shortage(): IdwellError;
  /** The request that gives back what is left, for a kind that has one. */
  release?(): Query;
}

/** Reads a member from `least` to `most`. A JSON number above 2^53 has lost digits, so it is refused. */
export function integer(reply: Reply, name: string, least: bigint, most: bigint): bigint {
  const text = Number.isSafeInteger(reply[name]) ? String(reply[name]) : reply[name];
  const value = typeof text === "string" && /^-?\d{1,20}$/.test(text) ? BigInt(text) : undefined;
  if (value === undefined || value < least || value > most) throw badMember(name);
  return value;
}

export function badMember(name: string): IdwellError {
  return new IdwellError("protocol", `the reply's ${name} is missing or out of range`);
}
