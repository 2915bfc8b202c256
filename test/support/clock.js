import { setImmediate } from 'node:timers/promises';
import FakeTimers from '@sinonjs/fake-timers';

const MOST_TURNS = 200_000;
const QUIET_TURNS = 100;

export const now = () => performance.now();
export const sleep = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));
export const never = () => new Promise(() => {});

/** Lets all that needs no timer happen. */
export const turn = () => setImmediate();

/** Collects garbage, and lets the finalizers run. It needs --expose-gc. */
export async function collectGarbage() {
  await turn();
  globalThis.gc();
  await turn();
}

/**
 * Wraps a test's body to run on a clock that starts at 0, and jumps to the next timer whenever nothing else is left to
 * do. A body that waits for something that cannot happen fails rather than hangs.
 */
export const onFakeClock =
  (body) =>
  async (...args) => {
    const clock = FakeTimers.install({ toFake: ['setTimeout', 'clearTimeout', 'performance', 'Date'] });
    try {
      let finished = false;
      const result = Promise.resolve(body(...args)).finally(() => {
        finished = true;
      });
      result.catch(() => {});
      for (let turns = 0, quiet = 0; ; turns++) {
        // Twice, so that a body's own turn() passes with the clock standing still.
        await setImmediate();
        await setImmediate();
        if (finished) return await result;
        quiet = clock.countTimers() === 0 ? quiet + 1 : 0;
        if (quiet > QUIET_TURNS || turns > MOST_TURNS) throw new Error(`Still waiting at ${clock.now} ms`);
        clock.next();
      }
    } finally {
      clock.uninstall();
    }
  };
