import { Scheduler } from 'golanes';
import { ignore } from '../errors.js';

/** @import { Concurrency, SchedulerOptions, Task, TaskOptions } from '../api.js' */
/** @import { Entry, Handler } from './api.js' */
/** @import { Settings } from './options.js' */
/** @typedef {{ onRoom: () => void, onClose: () => void }} Hooks */
/** @typedef {{ kind: 'done' | 'returned' } | { kind: 'failed', error: unknown }} Outcome */

/** Bounds what waits in memory when the concurrency is huge and a rate is what holds tasks back. */
const MOST_QUEUED = 1024;

/** A scheduler that tells its consumer of the changes that no event announces. */
class ConsumerScheduler extends Scheduler {
  #hooks;

  /**
   * @param {SchedulerOptions} options
   * @param {Hooks} hooks
   */
  constructor(options, hooks) {
    super(options);
    this.#hooks = hooks;
  }

  get concurrency() {
    return super.concurrency;
  }

  /** @param {Concurrency} concurrency */
  set concurrency(concurrency) {
    super.concurrency = concurrency;
    this.#hooks.onRoom();
  }

  resume() {
    super.resume();
    this.#hooks.onRoom();
  }

  /** @param {{ abort?: boolean }} [options] */
  close(options) {
    const closed = super.close(options);
    this.#hooks.onClose();
    return closed;
  }
}

/** Runs entries as tasks, and says how many more the scheduler has use for. */
export class Runner {
  #handler;
  #options;
  #limited;
  #closed = false;
  /** @type {(() => void)[]} Entries that `maxQueued` turned away. */
  #refused = [];
  /** @type {Map<number, () => void>} The tasks that have a lane, with what to call when they leave it. */
  #onLane = new Map();

  /**
   * @param {Handler} handler
   * @param {Settings} settings
   * @param {Hooks} hooks
   */
  constructor(handler, { scheduler, task, limit }, { onRoom, onClose }) {
    this.#handler = handler;
    this.#options = task;
    this.#limited = limit !== Infinity;
    this.scheduler = new ConsumerScheduler(scheduler, {
      onRoom,
      onClose: () => {
        this.#closed = true;
        onClose();
      },
    });
    this.scheduler.on('taskEnd', ({ id, outcome }) => outcome !== 'suspended' && this.#leftLane(id));
    // A collection takes the same options, and throws at once if they are wrong.
    this.scheduler.each([], ignore, task).catch(ignore);
  }

  /** @param {number} unfinished */
  room(unfinished) {
    const { concurrency, queued, paused } = this.scheduler.stats();
    if (paused) return 0;
    const most = this.#limited ? this.#lanes(concurrency) : 2 * concurrency;
    return Math.max(0, Math.min(most - unfinished, MOST_QUEUED - queued));
  }

  /** @param {number} concurrency */
  #lanes(concurrency) {
    const { weight } = this.#options;
    const lanes = typeof weight === 'number' ? Math.max(1, Math.floor(concurrency / weight)) : concurrency;
    // An adaptive concurrency grows only while it holds a task back.
    return typeof this.scheduler.concurrency === 'number' ? lanes : lanes + 1;
  }

  /** Offers the scheduler again what it had no room to queue. */
  offerRefused() {
    for (const offer of this.#refused.splice(0)) offer();
  }

  /**
   * Resolves once the entry's handler is off its lane for good.
   * @param {Entry} entry
   * @returns {Promise<Outcome>}
   */
  async run(entry) {
    const handler = this.#handler;
    /** @type {{ id: number, result: Promise<unknown> } | undefined} */
    let attempt;
    const call = (/** @type {Task} */ task) => {
      this.#onLane.set(task.id, ignore);
      attempt = { id: task.id, result: (async () => handler(entry, task))() };
      return attempt.result;
    };
    try {
      await this.scheduler.add(call, this.#optionsOf(entry));
      return { kind: 'done' };
    } catch (error) {
      const name = /** @type {Error | undefined} */ (error)?.name;
      if (attempt === undefined && name === 'QueueFullError') {
        await new Promise((resolve) => this.#refused.push(() => resolve(undefined)));
        return this.run(entry);
      }
      const { signal } = this.#options;
      const cancelled =
        (signal?.aborted && error === signal.reason) ||
        (name === 'AbortError' && (attempt === undefined || this.#closed));
      if (attempt !== undefined) await this.#offLane(attempt);
      return cancelled ? { kind: 'returned' } : { kind: 'failed', error };
    } finally {
      if (attempt !== undefined) this.#leftLane(attempt.id);
    }
  }

  /**
   * A timeout or an abort rejects at once, but the entry is in progress until its function settles or is abandoned.
   * @param {{ id: number, result: Promise<unknown> }} attempt
   */
  async #offLane({ id, result }) {
    if (!this.#onLane.has(id)) return;
    const left = new Promise((resolve) => this.#onLane.set(id, () => resolve(undefined)));
    // A function that settles while suspended has no taskEnd.
    await Promise.race([left, result.catch(ignore)]);
  }

  /** @param {number} id */
  #leftLane(id) {
    this.#onLane.get(id)?.();
    this.#onLane.delete(id);
  }

  /** @type {(entry: Entry) => TaskOptions} */
  #optionsOf(entry) {
    /** @type {Record<string, unknown>} */
    const options = {};
    for (const [name, value] of Object.entries(this.#options)) {
      options[name] = typeof value === 'function' ? value(entry) : value;
    }
    return options;
  }
}
