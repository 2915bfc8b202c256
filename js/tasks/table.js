import { Slots } from '../store/slots.js';
import { Clock } from './clock.js';
import { History } from './history.js';
import { emit, Listeners } from './listeners.js';
import { unwatch } from './signals.js';
import { OUTSIDE, QUEUED, RETRYING, RUNNING, STATES, STEPPED_ASIDE, SUSPENDED } from './states.js';

/** @import { Link } from '../bridge/link.js' */
/** @import { Attempt } from './attempt.js' */
/** @import { Names } from './names.js' */
/** @import { Permits } from './permits.js' */
/** @import { Settings } from './settings.js' */
/** @import { Failure, Task } from './task.js' */

/** A scheduler's unfinished tasks. It alone changes their states and the counts, by the transitions below. */
export class Table {
  /** @type {Slots<Task>} */
  slots = new Slots();
  /** Queued or retrying. */
  waiting = 0;
  suspended = 0;
  done = 0;
  failed = 0;
  cancelled = 0;
  /** Functions that have lost their lanes and have not settled. */
  abandoned = 0;
  /** Functions that keep their lanes but are waited for no longer. */
  givenUp = 0;
  nextId = 0;
  clock = new Clock();
  listeners = new Listeners();
  /** @type {Names | undefined} Made by the first `setPriority`. */
  names;
  /** @type {Permits | undefined} Under shared limits. */
  permits;
  /** @type {Task['terms'] | undefined} What Go was last given, if a task needs to add nothing to them. */
  #simpleTerms;
  #link;
  #keys;

  /**
   * @param {Link} link
   * @param {Settings} settings
   */
  constructor(link, { keys, history }) {
    this.#link = link;
    this.#keys = keys;
    this.history = new History(history);
  }

  get running() {
    return this.history.starts - this.history.ends;
  }

  /**
   * It makes no call after its first change, so a stack overflow cannot leave the counts apart. Code that undoes it after
   * an overflow makes no call at all: when the engine interrupts, one that has just fitted may not fit again.
   * @param {Task} task
   * @param {number} to
   */
  #move(task, to) {
    const { state: from, counts } = task;
    const ofKey = task.terms.handle * STATES;
    task.state = to;
    if (counts !== undefined) {
      if (from < RUNNING) counts[from]--;
      if (to < RUNNING) counts[to]++;
    }
    if (ofKey !== 0) {
      if (from !== OUTSIDE) this.#keys.counts[ofKey + from]--;
      if (to !== OUTSIDE) this.#keys.counts[ofKey + to]++;
    }
  }

  /**
   * Outside → queued. If the stack overflows, nothing is left behind.
   * @param {Task} task
   */
  enter(task) {
    const { counts } = task;
    task.queued = this.clock.stamp();
    this.#move(task, QUEUED);
    try {
      task.slot = this.slots.put(task);
      if (task.terms === this.#simpleTerms) this.#link.addSimple(task.slot);
      else this.#tell(task);
    } catch (overflow) {
      if (task.slot !== 0) {
        this.slots.values[task.slot] = undefined;
        this.slots.size--;
      }
      task.state = OUTSIDE;
      if (counts !== undefined) counts[QUEUED]--;
      if (task.terms.handle !== 0) this.#keys.counts[task.terms.handle * STATES + QUEUED]--;
      throw overflow;
    }
    this.waiting++;
    task.id = this.nextId++;
  }

  /** @param {Task} task */
  #tell(task) {
    const { terms } = task;
    const simple = terms.isSimple ? terms : undefined;
    if (terms.deadline !== Infinity) task.queued = { time: performance.now() };
    this.names?.add(task);
    this.#simpleTerms = undefined;
    this.#link.setTerms(terms);
    if (terms.handle === 0 && terms.priority === 0 && terms.deadline === Infinity) this.#link.addSimple(task.slot);
    else this.#link.add(task.slot, terms.handle, terms.priority, task.queued.time);
    this.#simpleTerms = simple;
  }

  /**
   * Queued, retrying or suspended → running.
   * @param {Attempt} attempt
   * @param {Task} task
   * @param {number} lane
   */
  takeLane(attempt, task, lane) {
    this.clock.read();
    this.permits?.use(task);
    if (task.state === SUSPENDED) this.suspended--;
    else this.waiting--;
    this.#move(task, RUNNING);
    task.attempt = attempt;
    attempt.lane = lane;
    attempt.queuedAt = task.queued.time;
    attempt.startedAt = this.clock.time;
    this.history.open(attempt);
  }

  /**
   * Running → suspended. If the stack overflows, the task keeps its lane.
   * @param {Attempt} attempt
   */
  suspend(attempt) {
    const { task } = attempt;
    const { counts, terms } = task;
    const { history } = this;
    const { ends } = history;
    this.#move(task, SUSPENDED);
    try {
      this.#leaveLane(attempt, STEPPED_ASIDE);
      this.#link.suspend(task.slot, terms.timeout === Infinity ? this.clock.time : performance.now());
    } catch (overflow) {
      history.lanes[attempt.lane] = attempt;
      history.ends = ends;
      task.state = RUNNING;
      if (counts !== undefined) counts[SUSPENDED]--;
      if (terms.handle !== 0) {
        this.#keys.counts[terms.handle * STATES + SUSPENDED]--;
        this.#keys.counts[terms.handle * STATES + RUNNING]++;
      }
      throw overflow;
    }
    this.suspended++;
    this.permits?.release(task);
  }

  /**
   * A suspended task asks for a lane.
   * @param {Task} task
   */
  requestLane(task) {
    task.queued = this.clock.stamp();
    this.#link.resume(task.slot);
  }

  /**
   * Running or suspended → retrying or outside. The attempt tells Go, and then `free` follows unless there is a retry.
   * @param {Attempt} attempt
   * @param {number} outcome
   * @param {boolean} retry
   */
  endAttempt(attempt, outcome, retry) {
    const { task } = attempt;
    if (task.state === RUNNING) this.#leaveLane(attempt, outcome);
    else this.suspended--;
    task.attempt = undefined;
    this.#move(task, retry ? RETRYING : OUTSIDE);
    if (!retry) return;
    this.waiting++;
    task.queued = this.clock.stamp();
  }

  /**
   * @param {Attempt} attempt
   * @param {number} outcome
   */
  #leaveLane(attempt, outcome) {
    const dated = this.clock.read();
    const { handle } = attempt.task.terms;
    attempt.endedAt = this.clock.time;
    this.history.close(attempt, outcome, dated, handle === 0 ? undefined : this.#keys.names.values[handle]);
  }

  /**
   * Queued or retrying → outside. It also fails a task that never entered.
   * @param {Task} task
   * @param {Failure} failure
   */
  drop(task, failure) {
    const hasRun = task.state === RETRYING;
    if (task.state === OUTSIDE) {
      task.id = this.nextId++;
      task.queued = { time: performance.now() };
    } else {
      this.#link.cancel(task.slot);
      this.#move(task, OUTSIDE);
      this.waiting--;
      this.free(task);
    }
    this.settle(task, failure);
    task.failed(failure);
    const { taskDrop } = this.listeners;
    if (!hasRun && taskDrop.length > 0) {
      const { id, terms, queued } = task;
      emit(taskDrop, failure.error, { id, name: terms.name, key: terms.key, queuedAt: queued.time });
    }
  }

  /**
   * Counts a task's outcome, which the caller passes on. A function that was told to stop may still be running.
   * @param {Task} task
   * @param {Failure | undefined} failure
   */
  settle(task, failure) {
    this.done++;
    if (task.terms.signal !== undefined) unwatch(task.terms.signal, task);
    if (failure === undefined) return;
    this.failed++;
    if (failure.cancelled) this.cancelled++;
    task.failing(failure);
  }

  /**
   * Reuses the slot of a task whose end Go has been told of.
   * @param {Task} task
   */
  free(task) {
    this.slots.free(task.slot);
    this.permits?.forget(task);
    if (this.names === undefined) return;
    if (this.slots.size === 0) this.names = undefined;
    else this.names.remove(task);
  }
}
