import { IdwellError } from "./error.js";
import type { Settings } from "./options.js";
import { after } from "./platform.js";
import type { Query, Reply } from "./source.js";

const LARGEST_BODY = 64 * 1024;

/**
 * How a request ended. After `failed`, another server is yet to be tried. After `all failed`, trying again later may
 * help, and after `refused` it will not until someone changes something.
 */
export type Outcome = "done" | "failed" | "all failed" | "refused";

/** How much a failure tells. A server that tried to reserve knows more than one that refused to. */
const Rank = { silent: 0, garbled: 1, refused: 2, tried: 3, badRequest: 4 };

/** Sends each request to the server whose turn it is, and remembers how each has failed since the last success. */
export class Servers {
  readonly #settings: Settings;
  readonly #faults = new Map<string, { code: string; message: string; rank: number }>();
  #turn = 0;
  #failuresInRound = 0;
  #pending: { url: string; deadline: number; abort: () => void } | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Whether a request has failed since the last success. */
  get isFailing(): boolean {
    return this.#faults.size > 0;
  }

  /** Sends one request, and gives a good reply to `accept`, which may throw to refuse it. It never rejects. */
  async send(makeQuery: () => Query, accept?: (reply: Reply) => void): Promise<Outcome> {
    const { servers, token } = this.#settings;
    const url = servers[this.#turn] ?? "";
    let query, rank;
    try {
      query = makeQuery();
      const [status, reply] = await this.#exchange(url, query);
      if (status !== (query.method === "DELETE" ? 204 : 200)) {
        const { cause, detail, help } = reply;
        if (typeof cause !== "string" || !/^[a-z_]{1,64}$/.test(cause)) {
          throw new IdwellError("protocol", `a reply with status ${status} is not idwell's`);
        }
        rank = status === 400 ? Rank.badRequest : status === 401 || status === 404 ? Rank.refused : Rank.tried;
        throw new IdwellError(cause, [detail, help].filter((text) => typeof text === "string").join("; ") || cause);
      }
      accept?.(reply);
      this.#faults.clear();
      this.#failuresInRound = 0;
      return "done";
    } catch (thrown) {
      const code = thrown instanceof IdwellError ? thrown.code : "unreachable";
      rank ??= thrown instanceof IdwellError ? Rank.garbled : Rank.silent;
      const message = `${url}: ${clean(reasonOf(thrown), [token, query?.parameters.token ?? []].flat())}`;
      // A map keeps the order of first entry, and `error` wants the latest last.
      this.#faults.delete(url);
      this.#faults.set(url, { code, message, rank });
    }
    this.#turn = (this.#turn + 1) % servers.length;
    if (rank !== Rank.badRequest && ++this.#failuresInRound < servers.length) return "failed";
    this.#failuresInRound = 0;
    const isRefused = rank === Rank.badRequest || [...this.#faults.values()].every((it) => it.rank === Rank.refused);
    return isRefused ? "refused" : "all failed";
  }

  /** Sends `query` to one server after another, until one takes it or all have failed. */
  async sendToAny(query: Query): Promise<void> {
    this.#failuresInRound = 0;
    while ((await this.send(() => query)) === "failed");
  }

  /** Ends the request under way if it is late at `now`. Some runtimes drop the timers of code that they freeze. */
  expire(now: number): void {
    if (this.#pending && now > this.#pending.deadline) this.#pending.abort();
  }

  /** Every server's failure, under the code of the most telling. It is `undefined` if the last request worked. */
  error(): IdwellError | undefined {
    const faults = [...this.#faults.values()].reverse().sort((a, b) => b.rank - a.rank);
    if (this.#pending && !this.#faults.has(this.#pending.url)) {
      faults.push({ code: "unreachable", message: `${this.#pending.url}: no answer yet`, rank: Rank.silent });
    }
    const text = faults.map((fault) => fault.message).join("; ");
    const [best] = faults;
    return best && new IdwellError(best.code, best.rank === Rank.silent ? `no server answered: ${text}` : text);
  }

  /** Settles within the time limit, even if the `fetch` in use ignores its signal. */
  #exchange(url: string, { method, path, parameters }: Query): Promise<[number, Reply]> {
    const { fetch, token, requestTimeoutMs } = this.#settings;
    const pairs = Object.entries(parameters).flatMap(([name, values = []]) =>
      [values].flat().map((value) => `${name}=${encodeURIComponent(value)}`),
    );
    const headers = { accept: "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    const controller = new AbortController();
    const init: RequestInit = { method, headers, redirect: "manual", signal: controller.signal };
    const cancel = after(requestTimeoutMs, () => this.expire(Infinity));

    return new Promise<[number, Reply]>((resolve, reject) => {
      const abort = () => reject(new Error(`no answer in ${requestTimeoutMs} ms`));
      this.#pending = { url, deadline: performance.now() + requestTimeoutMs, abort };
      fetch(`${url}${path}?${pairs.join("&")}`, init)
        .then(async (response) => resolve([response.status, await readBody(response)]))
        .catch(reject);
    }).finally(() => {
      this.#pending = undefined;
      cancel();
      controller.abort();
    });
  }
}

/** A body that is not a JSON object has no members. */
async function readBody({ body }: Response): Promise<Reply> {
  const reader = body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  for (let size = 0, chunk; (chunk = (await reader?.read())?.value);) {
    if ((size += chunk.length) > LARGEST_BODY) throw new IdwellError("protocol", "the reply is over 64 KiB");
    text += decoder.decode(chunk, { stream: true });
  }
  try {
    return { ...(JSON.parse(text) as Reply) };
  } catch {
    return {};
  }
}

/** `fetch` says only "fetch failed", and keeps the reason in `cause`. */
function reasonOf(thrown: unknown): string {
  let reason = thrown instanceof Error && thrown.cause instanceof Error ? thrown.cause : thrown;
  if (reason instanceof AggregateError && reason.message === "") reason = reason.errors[0];
  const text = typeof reason === "string" ? reason : (reason as Partial<Error> | null | undefined)?.message;
  return typeof text === "string" ? text : "the request failed";
}

/** Makes outside text fit for a log. A proxy or a `fetch` may quote the request, with both of its tokens. */
function clean(text: string, tokens: string[]): string {
  let clean = text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "");
  for (const token of tokens.filter(Boolean).flatMap((token) => [token, encodeURIComponent(token)])) {
    clean = clean.replaceAll(token, "[…]");
  }
  return clean.slice(0, 1000);
}
