// What differs between runtimes. Whatever is not a web standard is used only where it is found.

const { process, Deno, setImmediate, clearImmediate } = globalThis as {
  process?: { pid?: number };
  Deno?: { unrefTimer(timer: number): void };
  setImmediate?: (callback: () => void) => unknown;
  clearImmediate?: (immediate: unknown) => void;
};

export const PID = process?.pid?.toString();

/** `setTimeout` fires at once for a longer delay. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Stops a callback that has not run yet. */
export type Cancel = () => void;

/** Calls `callback` after `ms`, unless the process has nothing else to do and ends first. */
export function inBackground(ms: number, callback: () => void): Cancel {
  const timer = setTimeout(callback, Math.min(Math.max(ms, 0), LONGEST_TIMER_MS)) as number | { unref?(): void };
  if (typeof timer === "number") Deno?.unrefTimer(timer);
  else timer.unref?.();
  return () => clearTimeout(timer as number);
}

/** Calls `callback` after `ms`, and keeps the process alive until then. With 0, timers and I/O get one turn first. */
export function after(ms: number, callback: () => void): Cancel {
  // A timer takes 1 ms or more, which is a whole tick, so it is the last choice for 0.
  if (ms === 0 && setImmediate) {
    const immediate = setImmediate(callback);
    return () => clearImmediate?.(immediate);
  }
  if (ms > 0 || typeof MessageChannel === "undefined") {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  }
  const { port1, port2 } = new MessageChannel();
  const cancel = () => {
    port1.onmessage = null;
    port1.close();
  };
  port1.onmessage = () => {
    cancel();
    callback();
  };
  port2.postMessage(0);
  return cancel;
}
