import { SUSPENDED } from './states.js';

/** @import { Join, Verdict } from '../hook-types.js' */
/** @import { Dispatcher } from './dispatcher.js' */
/** @import { Task } from './task.js' */

/** Carries Go's asks to the gate of shared limits and the answers back, and holds each task's permit. */
export class Permits {
  /** @type {Task[]} This round's asks. No user code runs in a round that has any. */
  #asks = [];
  /** @type {Map<Task, unknown>} */
  #held = new Map();
  /** @type {Map<Task, unknown>} The permit with which each attempt began, whose cost `setCost` corrects. */
  #first = new Map();
  /** Whether the gate may take the scheduler for waiting. */
  #waiting = false;
  #dispatcher;

  /**
   * @param {Dispatcher} dispatcher
   * @param {Join} join
   */
  constructor(dispatcher, join) {
    this.#dispatcher = dispatcher;
    this.gate = join({
      retry(key) {
        const handle = key === undefined ? 0 : dispatcher.settings.keys.find(key);
        if (handle !== undefined) dispatcher.link.unbar(handle);
      },
    });
  }

  /** @param {Task} task */
  ask(task) {
    this.#asks.push(task);
  }

  flush() {
    if (this.#asks.length === 0) return;
    const tasks = this.#asks.splice(0);
    const states = tasks.map(({ state }) => state);
    const asks = tasks.map(({ terms: { key, weight, cost }, state }) => {
      return { key, weight, cost, resuming: state === SUSPENDED };
    });
    this.#waiting = true;
    this.gate.ask(asks, (verdicts) => {
      this.#dispatcher.link.answered();
      for (const [i, task] of tasks.entries()) this.#heed(task, task.state === states[i], verdicts[i]);
    });
  }

  /**
   * @param {Task} task
   * @param {boolean} stillWaits
   * @param {Verdict<unknown>} verdict
   */
  #heed(task, stillWaits, verdict) {
    const { link } = this.#dispatcher;
    if (verdict === undefined) return;
    if ('permit' in verdict) {
      if (!stillWaits) return this.gate.release(verdict.permit);
      this.#held.set(task, verdict.permit);
      return link.permit(task.slot);
    }
    if (!stillWaits) return;
    if ('error' in verdict) {
      const failure = { error: verdict.error, cancelled: false };
      if (verdict.closed && !this.#dispatcher.closed) this.#dispatcher.shut(failure, false);
      return task.runInAsyncScope(() => this.#dispatcher.abort(task, failure));
    }
    const handle = verdict.refusedBy === 'key' ? task.terms.handle : 0;
    link.bar(task.slot, handle, performance.now() + verdict.waitMs, verdict.held);
  }

  /** @param {Task} task It is about to take a lane. */
  use(task) {
    const permit = this.#held.get(task);
    if (task.state !== SUSPENDED) this.#first.set(task, permit);
    this.gate.started(permit);
  }

  /** @type {(task: Task, cost: number) => void} */
  setCost(task, cost) {
    this.gate.setCost(this.#first.get(task), cost);
  }

  /** @param {Task} task */
  release(task) {
    const permit = this.#held.get(task);
    if (this.#held.delete(task)) this.gate.release(permit);
  }

  /** @param {Task} task Its attempt is over, or it will have none. */
  forget(task) {
    this.release(task);
    this.#first.delete(task);
  }

  /** Tells the gate when no task can be waiting for a permit. */
  rest() {
    const { table, settings } = this.#dispatcher;
    if (!this.#waiting || (table.waiting > 0 && !settings.paused)) return;
    if (table.suspended > 0) for (const { attempt } of this.#first.keys()) if (attempt?.wantsLane) return;
    this.#waiting = false;
    this.gate.rest();
  }
}
