// Prints IDs from a pool, one a line.

import { once } from "node:events";
import { IdwellError, Snowflakes, Tickets } from "idwell";

async function open(pool, options) {
  try {
    return await Snowflakes.open(pool, options);
  } catch (error) {
    if (error.code !== "invalid_argument") throw error;
    // The pool may be one of tickets. If it is not, the first error says more.
    return Tickets.open(pool, options).catch((second) => {
      throw second.code === "invalid_argument" ? error : second;
    });
  }
}

async function print(ids, count) {
  for (let left = count; left > 0;) {
    let lines = "";
    for (; left > 0 && lines.length < 65536; left--) lines += `${await ids.next()}\n`;
    if (!process.stdout.write(lines)) await once(process.stdout, "drain");
  }
}

const [urls, pool, count, ...extra] = process.argv.slice(2);
if (!/^\d+$/.test(count) || extra.length > 0) {
  console.error("usage: node example.mjs URL[,URL...] POOL COUNT");
  process.exit(2);
}

try {
  const ids = await open(pool, { servers: urls.split(","), token: process.env.IDWELL_TOKEN });
  try {
    await print(ids, Number(count));
  } finally {
    await ids.close();
  }
} catch (error) {
  console.error(error instanceof IdwellError ? `error: ${error.code}: ${error.message}` : `error: ${error.message}`);
  process.exitCode = 1;
}
