import { warn } from '#host';

/** @import { Dispatcher } from './dispatcher.js' */
/** @import { Task } from './task.js' */

const LONG_HOLD_MS = 60_000;

/** The stalls that would otherwise be silent. A scheduler warns of each kind once. */
export class Warnings {
  /** @type {Set<string> | undefined} */
  #given;

  /**
   * @param {Task} task
   * @param {number} grace
   */
  abandoned(task, grace) {
    this.#once(
      'GOLANES_ABANDONED',
      `Task ${task.terms.name ?? task.id} had not settled ${grace} ms after its timeout, so its lane was freed while it ` +
        'may still be running. Pass task.signal to what it awaits, or raise grace.',
    );
  }

  /** @param {number} ms */
  held(ms) {
    if (ms <= LONG_HOLD_MS) return;
    this.#once(
      'GOLANES_LONG_RETRY_AFTER',
      `A Retry-After holds tasks back for ${Math.round(ms / 1000)} s. Lower the rate to stay within the service's ` +
        'limit, or give the OverloadError a shorter retryAfterMs.',
    );
  }

  /** @param {Dispatcher} dispatcher */
  exiting({ queued, running, settings, tasks }) {
    const waiting = (settings.paused ? 0 : queued) + tasks.all().filter((task) => task.attempt?.wantsLane).length;
    if (waiting === 0 || running === 0) return;
    this.#once(
      'GOLANES_DEADLOCK',
      `Node is exiting with ${waiting} task(s) queued behind ${running} that can never end: a deadlock. A task that ` +
        'awaits others on its own scheduler must use await task.suspend(promise).',
    );
  }

  /**
   * @param {string} code
   * @param {string} message
   */
  #once(code, message) {
    this.#given ??= new Set();
    if (this.#given.has(code)) return;
    this.#given.add(code);
    warn(message, code);
  }
}
