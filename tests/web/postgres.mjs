// A scratch PostgreSQL on loopback, which takes TCP connections only over TLS.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";

const DEBIAN = "/usr/lib/postgresql";
/** PostgreSQL refuses to run as root, so root's server runs as `nobody`. */
const OWNER = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export async function startPostgres(certificates) {
  const folder = mkdtempSync(join(tmpdir(), "idwell-postgres-"));
  const options = { ...OWNER, cwd: folder, env: {}, encoding: "utf8", stdio: "pipe" };
  const run = (name, ...args) => execFileSync(find(name), args, options).trim();
  const own = (path) => OWNER && chownSync(path, OWNER.uid, OWNER.gid);
  function write(name, content) {
    writeFileSync(join(folder, "data", name), content, { mode: 0o600 });
    own(join(folder, "data", name));
  }

  own(folder);
  run("initdb", "-D", "data", "-U", "postgres", "-E", "UTF8", "--no-sync");
  write("server.crt", readFileSync(certificates.certificate));
  write("server.key", readFileSync(certificates.key));
  write("pg_hba.conf", "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n");

  const port = String(await freePort());
  const settings = ["--ssl=on", "--shared_buffers=16MB", "--dynamic_shared_memory_type=mmap"];
  const launch = () => serve(["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder, ...settings], options);
  const sql = (text) => run("psql", "-XAtq", "-h", folder, "-p", port, "-U", "postgres", "-c", text);
  let halt = await launch();
  sql("CREATE ROLE ids LOGIN PASSWORD 'scratch'");
  sql("CREATE DATABASE ids OWNER ids");
  return {
    /** The store's URL, for a client that trusts the authority in the file `ca` alone. */
    url: (ca) => `postgres://ids:scratch@127.0.0.1:${port}/ids?sslmode=verify-full&sslrootcert=${encodeURI(ca)}`,
    sql,
    halt: () => halt(),
    resume: async () => (halt = await launch()),
    async stop() {
      await halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Waits until the server is ready, and returns the function that stops it. */
async function serve(args, options) {
  const child = spawn(find("postgres"), args, options);
  const closed = once(child, "close");
  await new Promise((resolve, reject) => {
    const log = [];
    createInterface(child.stderr).on("line", (line) => {
      log.push(line);
      if (line.includes("ready to accept connections")) resolve();
    });
    closed.then(() => reject(new Error(`PostgreSQL ended:\n${log.join("\n")}`)), reject);
  });
  return async () => {
    child.kill("SIGINT");
    await closed;
  };
}

/** Debian keeps the server's programs off the PATH. */
function find(name) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const folders = [...versions.map((version) => join(DEBIAN, version, "bin")), ...process.env.PATH.split(delimiter)];
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  assert(path, `this test needs ${name}, which scripts/test installs`);
  return path;
}

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}
