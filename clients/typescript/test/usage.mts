// Checked against the installed package's types, and never run.

import { IdwellError, type Options, Snowflakes, Tickets } from "idwell";

const options: Options = { servers: ["https://ids.example"], fields: { datacenter: 3 }, token: undefined, fetch };

await using orders = await Snowflakes.open("orders", { ...options, signal: AbortSignal.timeout(1000) });
await using invoices = await Tickets.open("invoices", options);

export const id: bigint = orders.tryNext() ?? (await orders.next({ signal: AbortSignal.timeout(100) }));
export const made: Date = orders.timeOf(id);
export const ticket: bigint = await invoices.next();
export const codeOf = (error: unknown): string | undefined => (error instanceof IdwellError ? error.code : undefined);

// @ts-expect-error A number cannot hold an ID.
orders.timeOf(1);
// @ts-expect-error A ticket has no time.
invoices.timeOf(ticket);
// @ts-expect-error The servers are required.
await Snowflakes.open("orders", {});
// @ts-expect-error Only `open` makes a client.
new Snowflakes();
