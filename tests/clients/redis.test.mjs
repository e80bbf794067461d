// ioredis and node-redis, given only a port, and perhaps a token and a protocol version.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";

import Redis from "ioredis";
import { createClient } from "redis";

const BINARY = process.env.IDWELL_BIN || fileURLToPath(new URL("../../target/debug/idwell", import.meta.url));
const TOKEN = "open-sesame";

/** Runs a server with the ticket pool `invoices`. None of the user's own settings reach it. */
async function serve(token) {
  const env = { HOME: mkdtempSync(join(tmpdir(), "idwell-")) };
  execFileSync(BINARY, ["pool", "create", "invoices", "ticket"], { env, stdio: "pipe" });
  const flags = ["--http", "127.0.0.1:0", "--resp", "127.0.0.1:0"];
  if (token) {
    writeFileSync(join(env.HOME, "token"), token);
    flags.push("--token-file", join(env.HOME, "token"));
  }
  const child = spawn(BINARY, ["serve", ...flags], { env, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "close");
  const port = await new Promise((resolve, reject) => {
    const log = [];
    createInterface({ input: child.stderr }).on("line", (line) => {
      log.push(line);
      if (line.includes('"redis://')) resolve(Number(new URL(JSON.parse(line).url).port));
    });
    ended.then(() => reject(new Error(`the server did not start:\n${log.join("\n")}`)), reject);
  });
  const stop = async () => {
    child.kill();
    const [status] = await ended;
    rmSync(env.HOME, { recursive: true });
    assert.equal(status, 0);
  };
  return { port, stop };
}

// Each opens a client, and hides where the two libraries' calls differ.
const ioredis = (options) => async (t, port, password) => {
  const client = new Redis({ port, password, ...options });
  t.after(() => client.disconnect());
  await once(client, "ready");
  const results = async (batch) => (await batch.exec()).map(([error, value]) => error ?? value);
  return {
    client,
    call: (...words) => client.call(...words),
    pipeline: (fill) => results(fill(client.pipeline())),
    transaction: (fill) => results(fill(client.multi())),
  };
};

const nodeRedis = (options) => async (t, port, password) => {
  const client = createClient({ socket: { port }, password, ...options });
  t.after(() => client.isOpen && client.destroy());
  await client.connect();
  return {
    client,
    call: (...words) => client.sendCommand(words),
    pipeline: (fill) => fill(client.multi()).execAsPipeline(),
    transaction: (fill) => fill(client.multi()).exec(),
  };
};

// Both default to RESP 3.
const CLIENTS = {
  ioredis: ioredis({}),
  "ioredis on RESP 2": ioredis({ protocol: 2 }),
  "node-redis": nodeRedis({}),
  "node-redis on RESP 2": nodeRedis({ RESP: 2 }),
};

function assertRising(ids, count) {
  assert.equal(ids.length, count);
  assert.ok(ids.every((id, at) => typeof id === "string" && BigInt(id) > BigInt(ids[at - 1] ?? 2 ** 53)));
}

for (const token of [undefined, TOKEN]) {
  describe(token ? "with a token" : "without a token", () => {
    let server;
    before(async () => (server = await serve(token)));
    after(() => server?.stop());

    for (const [name, open] of Object.entries(CLIENTS)) {
      test(`${name} gets 64-bit IDs as strings`, async (t) => {
        const { client, call } = await open(t, server.port, token);
        assertRising(await Promise.all(Array.from({ length: 1000 }, () => client.get("snowflake"))), 1000);
        assertRising(await call("IDS", "snowflake", "5000"), 5000);
      });

      test(`${name} gets a number from INCR only where it is exact`, async (t) => {
        const { client } = await open(t, server.port, token);
        await assert.rejects(client.incr("snowflake"), /use GET/);
        const first = await client.incr("pool:invoices");
        assert.equal(await client.incr("pool:invoices"), first + 1);
      });

      for (const form of ["pipeline", "transaction"]) {
        test(`${name} has a ${form} answered in order`, async (t) => {
          const opened = await open(t, server.port, token);
          const fill = (batch) => Array.from({ length: 1000 }).reduce((batch) => batch.get("snowflake"), batch);
          assertRising(await opened[form](fill), 1000);
        });
      }

      if (token) {
        test(`${name} gets no ID without the token`, async (t) => {
          const take = async (password) => (await open(t, server.port, password)).client.get("uuid7");
          await assert.rejects(take(undefined), /NOAUTH/);
          await assert.rejects(take("wrong"), /WRONGPASS/);
        });
      }
    }
  });
}
