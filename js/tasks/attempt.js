import { needStack } from '../bridge/stack.js';
import { ignore } from '../errors.js';
import { readFailure, readResult } from '../pushback/index.js';
import { emit } from './listeners.js';
import { RunningTask } from './running.js';
import {
  ABORTED,
  OUTCOMES,
  RETRYING,
  RUNNING,
  RUNS,
  STEPPED_ASIDE,
  SUCCEEDED,
  SUSPENDED,
  THREW,
  TIMED_OUT,
} from './states.js';

/** @import { AttemptRecord } from '../api.js' */
/** @import { PushBack } from '../pushback/index.js' */
/** @import { Dispatcher } from './dispatcher.js' */
/** @import { Failure, Task } from './task.js' */

/** @type {Attempt[]} Ended attempts are reused, with their two callbacks. */
const spare = [];
const MOST_SPARE = 1024;
/** What a spare attempt holds, so that it keeps nothing alive. Written out, it is quicker to store. @type {any} */
const NOTHING = undefined;

const adopt = async (/** @type {unknown} */ thenable) => thenable;

/**
 * One call of a task's function, from taking a lane to leaving it.
 *
 * Listeners, `retry.when`, `overload` and abort handlers may call anything on the scheduler. So each method puts the
 * books in order before it runs them, and assumes nothing afterwards.
 */
export class Attempt {
  /** @type {Task} */
  task = NOTHING;
  number = 0;
  // Its present stay on a lane, which the table fills in.
  order = 0;
  lane = 0;
  queuedAt = 0.5;
  startedAt = 0.5;
  endedAt = 0.5;
  /** Whether the task has had its outcome. If not, a retry follows the attempt's end. */
  #settled = false;
  #mayRetry = false;
  /** Whether `retry.when` has yet to answer. */
  #undecided = false;
  #givenUp = false;
  /** @type {number | undefined} What `setCost` was last given. */
  #cost;
  /** Set early by a timeout or an abort, after which the function's own outcome is ignored. */
  #outcome = RUNS;
  /** @type {unknown} */
  #error;
  /** @type {Dispatcher} */
  #dispatcher = NOTHING;
  /** @type {RunningTask} */
  #running = NOTHING;
  /** @type {() => void} Lets a suspended function go on. */
  #proceed = ignore;
  #onValue = (/** @type {unknown} */ value) => this.#returned(value);
  #onError = (/** @type {unknown} */ error) => this.#threw(error);

  /**
   * @param {Dispatcher} dispatcher
   * @param {Task} task
   * @param {number} lane
   * @param {number} number
   * @param {boolean} mayRetry
   */
  static start(dispatcher, task, lane, number, mayRetry) {
    const attempt = spare.pop() ?? new Attempt();
    attempt.task = task;
    attempt.number = number;
    attempt.#dispatcher = dispatcher;
    attempt.#mayRetry = mayRetry;
    dispatcher.table.takeLane(attempt, task, lane);
    task.runInAsyncScope(attempt.#run, attempt);
  }

  #run() {
    const { task } = this;
    const running = new RunningTask(this, task.id);
    this.#running = running;
    task.starting();
    this.#announceStart();
    try {
      const result = Promise.resolve(task.call(running));
      // A promise given a then of its own could call back twice, and this attempt may have been reused by then.
      (result.then === Promise.prototype.then ? result : adopt(result)).then(this.#onValue, this.#onError);
    } catch (error) {
      Promise.reject(error).catch(this.#onError);
    }
  }

  #announceStart() {
    const { taskStart } = this.#dispatcher.table.listeners;
    if (taskStart.length > 0) emit(taskStart, this.record(RUNS));
  }

  /** Whether a function's argument belongs to this attempt, and that has not ended. @param {RunningTask} running */
  serves(running) {
    return this.#running === running && this.task.attempt === this;
  }

  /** @param {unknown} value */
  #returned(value) {
    const { task } = this;
    const dispatcher = this.#dispatcher;
    const pushBack = typeof value === 'object' && dispatcher.recognises(task) ? readResult(value) : undefined;
    if (this.#outcome !== RUNS) return this.#settledLate(pushBack);
    const { table } = dispatcher;
    table.settle(task, undefined);
    if (pushBack === undefined && task.state === RUNNING) {
      table.endAttempt(this, SUCCEEDED, false);
      this.#announceEnd(SUCCEEDED);
      task.succeeded(value);
      // After the caller's promise has resolved, so that the end and the caller's next add share a round.
      dispatcher.link.succeed(task.slot);
      table.free(task);
    } else {
      this.#outcome = SUCCEEDED;
      this.#settled = true;
      this.#end(pushBack);
      task.succeeded(value);
    }
    dispatcher.after(task);
    this.#recycle();
  }

  /** @param {unknown} error */
  #threw(error) {
    const { task } = this;
    const dispatcher = this.#dispatcher;
    /** @type {PushBack | undefined} */
    let pushBack;
    /** @type {Failure | undefined} */
    let failure;
    try {
      pushBack = readFailure(error, dispatcher.recognises(task), dispatcher.settings.overload);
    } catch (thrown) {
      failure = { error: thrown, cancelled: false };
    }
    if (this.#outcome === RUNS) failure ??= this.#judge(error);
    // A client that was aborted may report a broken connection, which says nothing of the service.
    if (this.#outcome !== RUNS) return this.#settledLate(pushBack?.kind === 'load' ? undefined : pushBack);
    this.#outcome = THREW;
    this.#error = error;
    if (failure !== undefined) this.#settle(failure);
    this.#end(pushBack);
    if (failure !== undefined) {
      task.failed(failure, this);
      dispatcher.after(task);
    }
    this.#recycle();
  }

  /**
   * Returns what fails the task for good, or nothing if a retry is to follow, perhaps once `when` has answered.
   * @param {unknown} error
   * @returns {Failure | undefined}
   */
  #judge(error) {
    const { task } = this;
    const dispatcher = this.#dispatcher;
    const { when } = task.terms.retry;
    try {
      /** @type {any} */
      const verdict = this.#mayRetry && !dispatcher.closed && (when === undefined || when(error));
      if (typeof verdict?.then === 'function') {
        this.#undecided = true;
        adopt(verdict).then(
          (retry) => Attempt.#decide(dispatcher, task, retry ? undefined : { error, cancelled: false }),
          (thrown) => Attempt.#decide(dispatcher, task, { error: thrown, cancelled: false }),
        );
      }
      return verdict && !dispatcher.closed ? undefined : { error, cancelled: false };
    } catch (thrown) {
      return { error: thrown, cancelled: false };
    }
  }

  /**
   * Acts on a late answer of `when`. After a timeout, the attempt may still be on its lane.
   * @type {(dispatcher: Dispatcher, task: Task, failure: Failure | undefined) => void}
   */
  static #decide(dispatcher, task, failure) {
    if (failure !== undefined) dispatcher.abort(task, failure);
    else if (task.attempt !== undefined) task.attempt.#undecided = false;
    else if (task.state === RETRYING) dispatcher.link.confirmRetry(task.slot);
  }

  /** @param {Error} error */
  timeOut(error) {
    if (this.#outcome === RUNS) this.#stop(TIMED_OUT, error, this.#judge(error));
  }

  /** @param {Error} error */
  expire(error) {
    this.#stop(TIMED_OUT, error, { error, cancelled: false });
  }

  /** @param {Failure} failure */
  abort(failure) {
    this.#stop(ABORTED, failure.error, failure);
  }

  /** Fails a task that has timed out and was to be retried. */
  forgoRetry() {
    if (this.#outcome === TIMED_OUT) this.#stop(TIMED_OUT, this.#error, { error: this.#error, cancelled: false });
  }

  /**
   * Tells the function to stop, and the caller of the failure. The function keeps its lane.
   * @param {number} outcome
   * @param {unknown} reason
   * @param {Failure | undefined} failure Nothing if a retry is to follow.
   */
  #stop(outcome, reason, failure) {
    const { task } = this;
    const first = this.#outcome === RUNS;
    const fails = failure !== undefined && !this.#settled;
    if (first) {
      this.#outcome = outcome;
      this.#error = reason;
    }
    if (fails) this.#settle(failure);
    else if (first && !this.#settled) task.retrying(reason, this);
    if (first) RunningTask.abort(this.#running, reason);
    if (fails) task.failed(failure, this);
  }

  /** @param {Failure | undefined} failure */
  #settle(failure) {
    this.#settled = true;
    this.#dispatcher.table.settle(this.task, failure);
  }

  /** Stops waiting for a function that was aborted and keeps its lane. */
  giveUp() {
    if (this.#givenUp) return;
    this.#givenUp = true;
    this.#dispatcher.table.givenUp++;
    this.#dispatcher.after(this.task);
  }

  /** Frees the lane of a function that was told to stop and has not. */
  abandon() {
    this.#dispatcher.table.abandoned++;
    this.#endStopped(undefined);
  }

  /** @param {PushBack | undefined} pushBack */
  #settledLate(pushBack) {
    if (this.task.attempt === this) this.#endStopped(pushBack);
    else this.#dispatcher.table.abandoned--;
    this.#recycle();
  }

  /** @param {PushBack | undefined} pushBack */
  #endStopped(pushBack) {
    if (this.#givenUp) this.#dispatcher.table.givenUp--;
    this.#end(pushBack);
    if (this.#settled) this.#dispatcher.after(this.#givenUp ? undefined : this.task);
  }

  /**
   * Ends an attempt that is no plain success.
   * @param {PushBack | undefined} pushBack
   */
  #end(pushBack) {
    const { task } = this;
    const dispatcher = this.#dispatcher;
    const hadLane = task.state === RUNNING;
    dispatcher.table.endAttempt(this, this.#outcome, !this.#settled);
    if (!hadLane) this.#letProceed();
    dispatcher.reportEnd(task, this.#outcome !== SUCCEEDED, !this.#settled, this.#undecided, pushBack);
    if (this.#settled) dispatcher.table.free(task);
    else task.retrying(this.#error, this);
    if (hadLane) this.#announceEnd(this.#outcome);
  }

  /** @param {number} outcome */
  #announceEnd(outcome) {
    const { taskEnd } = this.#dispatcher.table.listeners;
    if (taskEnd.length > 0) emit(taskEnd, this.record(outcome), outcome === STEPPED_ASIDE ? undefined : this.#error);
  }

  #recycle() {
    if (this.#outcome !== RUNS) {
      this.#settled = this.#undecided = this.#givenUp = false;
      this.#outcome = RUNS;
      this.#error = undefined;
    }
    this.#dispatcher = this.task = this.#running = this.#cost = /** @type {any} */ (undefined);
    if (spare.length < MOST_SPARE) spare.push(this);
  }

  /** @type {<T>(promise: PromiseLike<T>) => Promise<T>} */
  suspend(promise) {
    const { task } = this;
    const { table } = this.#dispatcher;
    const running = this.#running;
    if (task.state === SUSPENDED) throw new TypeError('The task is already suspended: await the first suspend');
    if (table.permits !== undefined) needStack();
    const resumed = Promise.resolve(promise).finally(() => {
      if (!this.serves(running) || task.state !== SUSPENDED || this.wantsLane) return undefined;
      table.requestLane(task);
      return new Promise((resolve) => {
        this.#proceed = () => resolve(undefined);
      });
    });
    table.suspend(this);
    this.#announceEnd(STEPPED_ASIDE);
    return resumed;
  }

  /** Lets a suspended function go on. Run it in the task's context. @param {number} lane */
  resume(lane) {
    this.#dispatcher.table.takeLane(this, this.task, lane);
    this.#running.lane = lane;
    this.#letProceed();
    this.task.resuming();
    this.#announceStart();
  }

  /** Whether it is suspended, and waits for nothing but a lane. */
  get wantsLane() {
    return this.#proceed !== ignore;
  }

  #letProceed() {
    this.#proceed();
    this.#proceed = ignore;
  }

  /** @param {number} cost */
  setCost(cost) {
    const { link, table } = this.#dispatcher;
    const { task } = this;
    link.correctCost(task.slot, cost, this.#cost ?? task.terms.cost ?? Infinity);
    this.#cost = cost;
    table.permits?.setCost(task, cost);
  }

  /** @returns {AttemptRecord} */
  record(outcome = this.#outcome) {
    const { id, terms, state } = this.task;
    return {
      id,
      name: terms.name,
      key: terms.key,
      lane: this.lane,
      attempt: this.number,
      queuedAt: this.queuedAt,
      startedAt: this.startedAt,
      endedAt: state === RUNNING ? undefined : this.endedAt,
      outcome: OUTCOMES[outcome],
    };
  }
}
