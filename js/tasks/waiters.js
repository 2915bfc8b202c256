import { emit } from './listeners.js';

/** @import { Producers } from './producers.js' */
/** @import { Table } from './table.js' */

/** A promise that any number of callers wait for, and that is made only if one does. */
class Latch {
  /** @type {Promise<void> | undefined} */
  #promise;
  /** @type {(() => void) | undefined} */
  #resolve;

  wait() {
    // A full stack can keep the executor from running. That promise has rejected, and later callers need another.
    if (this.#promise === undefined || this.#resolve === undefined) {
      this.#promise = new Promise((resolve) => {
        this.#resolve = resolve;
      });
    }
    // One step later, as a task's rejection is, so that its handlers have run by then.
    return this.#promise.then();
  }

  open() {
    this.#resolve?.();
    this.#promise = this.#resolve = undefined;
  }
}

/** Those who wait for a scheduler to run out of work: `idle()`, `close()` and the listeners of `empty`. */
export class Waiters {
  /** Whether a task has been added since the last `empty`. */
  active = false;
  /** @type {Latch | undefined} */
  #idle;
  /** @type {Latch | undefined} */
  #closed;
  #table;
  #producers;

  /**
   * @param {Table} table
   * @param {Producers} producers
   */
  constructor(table, producers) {
    this.#table = table;
    this.#producers = producers;
  }

  /** @param {number} excused */
  #isDone(excused) {
    return this.#table.slots.size <= excused && !this.#producers.areHungry;
  }

  idle() {
    if (this.#isDone(0)) return Promise.resolve();
    this.#idle ??= new Latch();
    this.active = true;
    return this.#idle.wait();
  }

  /** Unlike `idle`, it does not wait for the functions that have been given up. */
  closed() {
    if (this.#isDone(this.#table.givenUp)) return Promise.resolve();
    this.#closed ??= new Latch();
    return this.#closed.wait();
  }

  check() {
    if (this.#closed !== undefined && this.#isDone(this.#table.givenUp)) this.#closed.open();
    if (!this.active || !this.#isDone(0)) return;
    this.active = false;
    this.#idle?.open();
    const { empty } = this.#table.listeners;
    if (empty.length > 0) emit(empty);
  }
}
