/// <reference lib="esnext.disposable" preserve="true" />

export { Snowflakes, Tickets } from "./clients.js";
export { IdwellError } from "./error.js";
export type { Options } from "./options.js";
