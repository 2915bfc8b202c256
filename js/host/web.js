// What the shim needs of a browser or a worker. It mirrors node.js.
export const { TextDecoder, TextEncoder, performance: realPerformance } = globalThis;

/** Browsers have no AsyncLocalStorage, so there is nothing to remember. */
export class Context {
  /** @type {(fn: (argument: unknown) => unknown, self: unknown, argument: unknown) => unknown} */
  runInAsyncScope(fn, self, argument) {
    return fn.call(self, argument);
  }
}

/** @type {MessageChannel | undefined} */
let channel;

/**
 * Uses a message, because background tabs slow timers down. One callback waits at a time.
 * @param {() => void} callback
 */
export function nextTurn(callback) {
  channel ??= new MessageChannel();
  const { port1, port2 } = channel;
  port1.onmessage = () => {
    // A port with a listener would keep a server-side host alive.
    port1.onmessage = null;
    callback();
  };
  port2.postMessage(null);
}

/** @type {(message: string, code: string) => void} */
export const warn = (message, code) => console.warn(`[${code}] ${message}`);

export function beforeExit() {}

export function readLocal() {}
