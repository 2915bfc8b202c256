import { Link } from '../bridge/link.js';
import { needStack } from '../bridge/stack.js';
import { AbortError, QueueFullError, TimeoutError } from '../errors.js';
import * as format from '../generated/format.js';
import { costMissing } from '../options/limits.js';
import { Attempt } from './attempt.js';
import { Names } from './names.js';
import { Permits } from './permits.js';
import { Producers } from './producers.js';
import { Settings } from './settings.js';
import { watch } from './signals.js';
import { Stalls } from './stalls.js';
import { Table } from './table.js';
import { Waiters } from './waiters.js';

/** @import { SchedulerOptions } from '../api.js' */
/** @import { Owner } from '../bridge/link.js' */
/** @import { PushBack } from '../pushback/index.js' */
/** @import { Failure, Task } from './task.js' */

const MOST_TASKS = 4_000_000;
const PUSH_BACKS = {
  load: format.PUSH_BACK_LOAD,
  refusal: format.PUSH_BACK_REFUSAL,
  overload: format.PUSH_BACK_OVERLOAD,
};
const NO_PUSH_BACK = { kind: format.PUSH_BACK_NONE, waitMs: 0, everyone: false };

/**
 * One scheduler's parts, and what goes between them: it lets tasks in, does what Go says, and stops tasks.
 * @implements {Owner}
 */
export class Dispatcher {
  link = new Link(this);
  producers = new Producers(this.link);
  /** @type {Failure | undefined} What new tasks get, after a close or a crash. */
  closed;
  /** A task with this id or a later one came after the latest round, whose commands cannot mean it. */
  #unseenId = 0;

  /** @param {number | 'auto' | SchedulerOptions} options */
  constructor(options) {
    this.settings = new Settings(options, this.link);
    this.table = new Table(this.link, this.settings);
    this.waiters = new Waiters(this.table, this.producers);
    this.stalls = new Stalls(this);
    if (this.settings.join !== undefined) this.table.permits = new Permits(this, this.settings.join);
    this.link.ready();
  }

  get isFull() {
    return this.table.slots.size >= MOST_TASKS;
  }

  get hasWork() {
    return this.table.slots.size > (this.settings.paused ? this.table.waiting : 0);
  }

  /**
   * Throws if a task without a cost is misuse, as far as can be told without its key.
   * @param {boolean} hasKey
   */
  allowNoCost(hasKey) {
    const { countsCost, keys } = this.settings;
    const ofKey = hasKey && typeof keys.rule !== 'function' && keys.rule.countsCost;
    if (countsCost || ofKey || this.table.permits?.gate.needsCost(hasKey)) throw costMissing();
  }

  /** @param {Task} task */
  enqueue(task) {
    const { terms } = task;
    if (terms.cost === undefined) this.allowNoCost(terms.key !== undefined);
    if (this.#turnsAway(task) || (terms.key !== undefined && !this.#joinKey(task, terms.key))) return;
    // Watched first, because an add that overflows the stack must not leave a task behind.
    if (terms.signal !== undefined) this.#watch(task, terms.signal);
    this.table.enter(task);
    this.waiters.active = true;
  }

  /** @type {(task: Task, signal: AbortSignal) => void} */
  #watch(task, signal) {
    watch(signal, task, (error) => this.abort(task, { error, cancelled: true }));
  }

  /** @param {Task} task */
  #turnsAway(task) {
    const { signal } = task.terms;
    const failure = signal?.aborted ? { error: signal.reason, cancelled: true } : this.closed;
    if (failure !== undefined) this.#drop(task, failure);
    else if (this.isFull) {
      throw new RangeError(
        'A scheduler holds at most 4,000,000 unfinished tasks. Add them as they are needed, with await submit() or each().',
      );
    }
    return failure !== undefined;
  }

  /**
   * Returns whether the task may go on.
   * @param {Task} task
   * @param {string | number} key
   */
  #joinKey(task, key) {
    const { terms } = task;
    const { keys } = this.settings;
    let handle = keys.find(key);
    if (handle === undefined) {
      const { rule } = keys;
      let limits;
      try {
        limits = keys.limitsOf(key);
      } catch (error) {
        this.#drop(task, { error, cancelled: false });
        return false;
      }
      // A perKey function may have done anything.
      if (typeof rule === 'function' && this.#turnsAway(task)) return false;
      if (terms.cost === undefined && limits.countsCost) throw costMissing();
      handle = (typeof rule === 'function' && keys.find(key)) || keys.open(key, limits);
    } else if (terms.cost === undefined && keys.countsCost(handle)) {
      throw costMissing();
    }
    terms.handle = handle;
    return true;
  }

  /** Whether the errors and responses of HTTP clients count as push-back. @param {Task} task */
  recognises({ terms }) {
    return terms.retry.retries > 0 || this.link.adapts || this.settings.keys.adapts(terms.handle);
  }

  /**
   * Tells Go of an end that is no plain success, and others of the holds that come of it.
   * @type {(task: Task, failed: boolean, retry: boolean, undecided: boolean, given: PushBack | undefined) => void}
   */
  reportEnd(task, failed, retry, undecided, given) {
    const { permits } = this.table;
    const { key, handle } = task.terms;
    // A retry's delay and a hold must never start early.
    const now = performance.now();
    const pushBack = given === undefined ? NO_PUSH_BACK : { ...given, kind: PUSH_BACKS[given.kind] };
    this.link.end(task.slot, { failed, retry, undecided, pushBack }, now);
    if (pushBack.waitMs > 0) {
      const all = pushBack.everyone || key === undefined;
      const ms = (this.link.inspect(all ? 0 : handle)?.heldUntil ?? now) - now;
      this.stalls.held(ms);
      if (ms > 0) permits?.gate.hold(all ? undefined : key, ms);
    }
    permits?.forget(task);
  }

  /** @param {number} now */
  beforeRound(now) {
    const { table } = this;
    table.clock.set(now);
    table.history.ring?.date(now);
    this.#unseenId = table.nextId;
  }

  /** @type {Owner['start']} */
  start(slot, lane, number, mayRetry) {
    Attempt.start(this, this.table.slots.values[slot], lane, number, mayRetry);
  }

  /** @type {Owner['resume']} */
  resume(slot, lane) {
    /** @type {{ attempt: Attempt }} */
    const { attempt } = this.table.slots.values[slot];
    attempt.task.runInAsyncScope(attempt.resume, attempt, lane);
  }

  /** @type {Owner['obey']} */
  obey(kind, slot) {
    if (kind === format.COMMAND_RELEASE) return this.settings.keys.release(slot);
    const task = this.table.slots.values[slot];
    // What an earlier command of the round ran may have cancelled it.
    if (typeof task !== 'object' || task.id >= this.#unseenId) return;
    if (kind === format.COMMAND_ASK) this.table.permits?.ask(task);
    else task.runInAsyncScope(this.#obey, this, kind, task);
  }

  /**
   * @param {number} kind
   * @param {Task} task
   */
  #obey(kind, task) {
    const { attempt, terms } = task;
    switch (kind) {
      case format.COMMAND_TIME_OUT:
        return attempt?.timeOut(new TimeoutError(`The task timed out after ${terms.timeout} ms`));
      case format.COMMAND_EXPIRE: {
        const error = new TimeoutError(`The task passed its deadline of ${terms.deadline} ms`);
        return attempt === undefined ? this.abort(task, { error, cancelled: false }) : attempt.expire(error);
      }
      case format.COMMAND_ABANDON:
        this.stalls.abandoned(task);
        return attempt?.abandon();
      case format.COMMAND_GIVE_UP:
        return attempt?.giveUp();
      case format.COMMAND_REVOKE:
        return this.table.permits?.release(task);
      default:
        return this.abort(task, { error: refusal(kind, task), cancelled: false });
    }
  }

  afterRound() {
    this.table.permits?.flush();
    if (this.producers.afterRound()) this.waiters.check();
  }

  rest() {
    this.table.permits?.rest();
    return this.stalls.watch();
  }

  exiting() {
    this.stalls.exiting();
  }

  /**
   * Fails a task: a waiting one leaves, and a running one is told to stop.
   * @param {Task} task
   * @param {Failure} failure
   */
  abort(task, failure) {
    if (task.waits) this.#drop(task, failure);
    else task.attempt?.abort(failure);
  }

  /**
   * As `abort`, for a caller who waits until the task is gone, but no longer than the grace.
   * @type {Dispatcher['abort']}
   */
  stop(task, failure) {
    this.abort(task, failure);
    if (task.attempt !== undefined) this.link.stop(task.slot, performance.now());
  }

  /** @type {Dispatcher['abort']} */
  #drop(task, failure) {
    this.table.drop(task, failure);
    this.after(task);
  }

  /**
   * Follows the end of a task, or of the wait for it.
   * @param {Task | undefined} gone The task, unless it had been given up.
   */
  after(gone) {
    gone?.gone();
    if (this.table.slots.size <= this.table.givenUp) this.waiters.check();
  }

  /**
   * @param {string | number} name
   * @param {number} priority
   */
  setPriority(name, priority) {
    const { table } = this;
    table.names ??= new Names(table.slots.all());
    let count = 0;
    for (const task of table.names.find(name)) {
      if (!task.waits) continue;
      this.link.setPriority(task.slot, priority);
      count++;
    }
    return count;
  }

  /**
   * Fails the waiting tasks and stops the collections. Returns the number of tasks.
   * @param {Failure} failure
   */
  clear(failure) {
    needStack();
    const waiting = this.table.slots.all().filter((task) => task.waits);
    this.producers.stop(failure);
    for (const task of waiting) this.abort(task, failure);
    return waiting.length;
  }

  /** @param {boolean} abort */
  close(abort) {
    needStack();
    this.shut({ error: new AbortError('The scheduler was closed'), cancelled: true }, abort);
    return this.waiters.closed();
  }

  /**
   * Fails the waiting tasks and all later ones. Running ones are not retried, and go on unless `abort` is set.
   * @param {Failure} failure
   * @param {boolean} abort
   */
  shut(failure, abort) {
    this.closed ??= failure;
    this.clear(failure);
    for (const task of this.table.slots.all()) {
      if (abort) this.stop(task, failure);
      else task.attempt?.forgoRetry();
    }
    this.producers.announce();
  }

  /** Fails what waits for a module that could not be loaded. A later task tries again. @param {Error} error */
  failToLoad(error) {
    this.clear({ error, cancelled: false });
    this.afterRound();
  }

  /** Closes for good: the limits were in Go's memory. @param {Error} error */
  crash(error) {
    const failure = { error, cancelled: false };
    this.closed = failure;
    this.producers.stop(failure);
    for (const task of this.table.slots.all()) {
      this.abort(task, failure);
      task.attempt?.abandon();
    }
    this.producers.announce();
    this.afterRound();
    this.table.permits?.rest();
  }
}

/**
 * @param {number} kind
 * @param {Task} task
 */
function refusal(kind, { terms: { key, cost } }) {
  if (kind === format.COMMAND_QUEUE_FULL) return new QueueFullError('The task cannot start, and maxQueued tasks wait');
  if (kind === format.COMMAND_KEY_FULL) {
    return Object.assign(new QueueFullError('The task cannot start, and maxQueued tasks of its key wait'), { key });
  }
  if (cost === undefined) return costMissing();
  return new RangeError(`cost must be within the limit, or the burst, of every rate that counts cost; got ${cost}`);
}
