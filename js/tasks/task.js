import { Context } from '#host';
import { ignore } from '../errors.js';
import { emit } from './listeners.js';
import { OUTSIDE, QUEUED, RETRYING } from './states.js';

/** @import * as api from '../api.js' */
/** @import { Terms } from '../options/terms.js' */
/** @import { Attempt } from './attempt.js' */
/** @import { Stamp } from './clock.js' */
/** @import { Listeners } from './listeners.js' */

/** @typedef {{ error: unknown, cancelled: boolean }} Failure `cancelled` if a clear, a close or an abort asked for it. */

/** AsyncLocalStorage does not use the trigger's id. As a bare number, it spares Node reading any options. */
const NO_TRIGGER = 0;
/** @type {Stamp} */
const NOT_YET = { time: 0.5 };

/**
 * A function to run. Subclasses say where its outcome goes. Millions may be queued, so each field counts, and the task
 * is its own async context rather than holding one.
 */
export class Task extends Context {
  /**
   * @param {Function} fn
   * @param {Terms} terms
   */
  constructor(fn, terms) {
    super('golanes', NO_TRIGGER);
    this.fn = fn;
    this.terms = terms;
    this.id = 0;
    this.slot = 0;
    this.state = OUTSIDE;
    /** When it began to wait for a lane. */
    this.queued = NOT_YET;
    /** @type {Attempt | undefined} While it is running or suspended. */
    this.attempt = undefined;
  }

  /** Whether it waits for an attempt. */
  get waits() {
    return this.state === QUEUED || this.state === RETRYING;
  }

  /**
   * Counts by state that it is part of while it is off its lane, besides its table's and its key's.
   * @returns {number[] | undefined}
   */
  get counts() {
    return undefined;
  }

  /** @param {api.Task} running */
  call(running) {
    const { fn } = this;
    return fn(running);
  }

  /** An attempt is about to call the function. */
  starting() {}

  /** It is back on a lane after a suspension. */
  resuming() {}

  /**
   * An attempt has failed, and another is to follow.
   * @param {unknown} _error
   * @param {Attempt} _attempt
   */
  retrying(_error, _attempt) {}

  /** @param {unknown} _value */
  succeeded(_value) {}

  /**
   * Comes before `failed`, and before the listeners and abort handlers that run in between.
   * @param {Failure} _failure
   */
  failing(_failure) {}

  /**
   * @param {Failure} _failure
   * @param {Attempt} [_attempt] The attempt that it ended, unless the task was waiting for one.
   */
  failed(_failure, _attempt) {}

  /** It has settled, and its function is waited for no longer. */
  gone() {}
}

/** @type {(value?: unknown) => void} */
let latestResolve = ignore;
/** One executor for every promise saves a closure a task. */
const takeResolve = (/** @type {(value?: unknown) => void} */ resolve) => {
  latestResolve = resolve;
};

/** A task from `add`. */
export class AddedTask extends Task {
  /**
   * @param {Function} fn
   * @param {Terms} terms
   */
  constructor(fn, terms) {
    super(fn, terms);
    /** @type {Promise<any>} */
    this.promise = new Promise(takeResolve);
    this.resolve = latestResolve;
    latestResolve = ignore;
  }

  /** @param {unknown} value */
  succeeded(value) {
    this.resolve(value);
  }

  /** @type {Task['failed']} */
  failed({ error, cancelled }) {
    if (cancelled) this.promise.catch(ignore);
    // Keeping the promise's reject function instead would add a fifth to every queued task.
    // biome-ignore lint/suspicious/noThenProperty: this is a thenable
    this.resolve({ then: (/** @type {unknown} */ _, /** @type {(error: unknown) => void} */ reject) => reject(error) });
  }
}

/** A task from `submit`. Its promise is of its first start. */
export class SubmittedTask extends AddedTask {
  /**
   * @param {Function} fn
   * @param {Terms} terms
   * @param {Listeners} listeners
   */
  constructor(fn, terms, listeners) {
    super(fn, terms);
    this.listeners = listeners;
    /** @type {{ error: unknown, record: api.AttemptRecord } | undefined} While it waits to retry. */
    this.last = undefined;
  }

  starting() {
    this.last = undefined;
    this.resolve();
  }

  /** @type {Task['retrying']} */
  retrying(error, attempt) {
    this.last = { error, record: attempt.record() };
  }

  succeeded() {}

  /** @type {Task['failed']} */
  failed(failure, attempt) {
    const { last } = this;
    const record = attempt?.record() ?? last?.record;
    if (record === undefined) return super.failed(failure);
    // Nobody holds a promise of the outcome, so a failure that a retry was to mend must be heard now.
    const heard = failure.cancelled ? last : failure;
    if (heard === undefined) return;
    const { taskError } = this.listeners;
    if (taskError.length > 0) emit(taskError, heard.error, record);
    else Promise.reject(heard.error);
  }
}
