// A client of the page's API. Arguments: the server's URL, and the integer key of an order that exists.
import assert from "node:assert/strict";
import process from "node:process";

const [server, known] = process.argv.slice(2);

function send(path, body) {
  const headers = { accept: "application/json", "content-type": "application/json" };
  return globalThis.fetch(server + path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
}

async function json(path, body) {
  const reply = await send(path, body);
  assert.ok(reply.ok, `${path}: ${reply.status}`);
  return reply.json();
}

const orders = new Set();
const items = new Set();
for (let round = 0; round < 50; round++) {
  const order = await json("/api/orders/", { note: `order ${round}` });
  assert.match(order.id, /^ord_[0-9a-z]{20}$/);
  const item = await json("/api/items/", { order: order.id });
  assert.deepEqual(await json(`/api/items/${item.id}/`), { id: item.id, order: order.id });
  assert.deepEqual(await json(`/api/orders/${order.id}/`), { ...order, items: [item.id] });
  orders.add(order.id);
  items.add(item.id);
}

const [token] = orders;
assert.deepEqual(await json(`/receipts/${token}/`), { note: "order 0" });
const mistyped = token.slice(0, -1) + (token.endsWith("0") ? "1" : "0");
const refusals = [];
for (const [path, body] of [
  [`/api/orders/${mistyped}/`],
  [`/api/orders/${known}/`],
  [`/receipts/${mistyped}/`],
  [`/receipts/${known}/`],
  ["/api/items/", { order: known }],
  ["/api/items/", { order: Number(known) }],
]) {
  refusals.push((await send(path, body)).status);
}

const lostAsNumbers = [...items].filter((id) => BigInt(Number(id)) !== BigInt(id)).length;
process.stdout.write(JSON.stringify({ orders: orders.size, items: items.size, lostAsNumbers, refusals }));
