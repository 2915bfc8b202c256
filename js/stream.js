import { BACKLOG, Collection } from './collection.js';
import { AbortError } from './errors.js';
import { Fifo } from './fifo.js';

/** @import { Items } from './api.js' */
/** @import { Output } from './collection.js' */
/** @import { Dispatcher } from './dispatcher.js' */
/** @import { CollectionTerms } from './options.js' */
/** @typedef {IteratorResult<any, undefined>} Step */

/**
 * The output of `stream`: results wait here to be read.
 * @implements {Output}
 */
export class Stream {
  /** @type {Fifo<unknown>} */
  #ready = new Fifo();
  /** @type {Map<number, unknown>} Results that wait for an earlier one. */
  #early = new Map();
  #nextIndex = 0;
  /** @type {Fifo<(step: Step | Promise<Step>) => void>} */
  #readers = new Fifo();
  #begun = false;
  #over = false;
  /** Whether the reader has left, and wants no more results or errors. */
  #left = false;
  /** @type {{ error: unknown } | undefined} Not yet read. */
  #failure;
  #settings;
  #terms;
  #collection;

  /**
   * @param {Dispatcher} dispatcher
   * @param {Items<unknown>} items
   * @param {Function} fn
   * @param {CollectionTerms} terms
   */
  constructor(dispatcher, items, fn, terms) {
    this.#settings = dispatcher.settings;
    this.#terms = terms;
    this.#collection = new Collection(dispatcher, items, fn, terms, this);
  }

  /**
   * Not an async generator, whose `return` would wait behind a pending `next`.
   * @returns {AsyncIterableIterator<any>}
   */
  iterator() {
    return {
      next: () => this.#read(),
      return: () => this.#leave(),
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  /** @returns {Promise<Step>} */
  #read() {
    if (!this.#begun) {
      this.#begun = true;
      this.#collection.begin();
    }
    // An abort is seen at the next read, even with results unread.
    if (this.#ready.size > 0 && this.#terms.signal?.aborted) this.#drop(this.#terms.signal.reason);
    if (this.#ready.size > 0) {
      const value = this.#ready.shift();
      this.#collection.requestItems();
      return Promise.resolve({ done: false, value });
    }
    return this.#over ? this.#lastStep() : new Promise((resolve) => this.#readers.push(resolve));
  }

  /** @param {unknown} error */
  #drop(error) {
    this.#ready = new Fifo();
    if (this.#over) this.#failure ??= { error };
  }

  /** @returns {Promise<Step>} */
  #lastStep() {
    const failure = this.#left ? undefined : this.#failure;
    this.#failure = undefined;
    return failure === undefined ? Promise.resolve({ done: true, value: undefined }) : Promise.reject(failure.error);
  }

  #leave() {
    this.#collection.stop(new AbortError('The stream was closed'), true);
    this.#left = true;
    this.#ready = new Fifo();
    this.#over ||= !this.#begun;
    this.#begun = true;
    return this.#read();
  }

  hasRoom() {
    const { limit } = this.#settings;
    return this.#ready.size < (limit === Infinity ? BACKLOG : limit) && this.#early.size < BACKLOG;
  }

  /** @type {Output['put']} */
  put(index, result) {
    if (this.#terms.ordered && index !== this.#nextIndex) return void this.#early.set(index, result);
    this.#offer(result);
    const early = this.#early;
    for (this.#nextIndex++; early.size > 0 && early.has(this.#nextIndex); early.delete(this.#nextIndex++)) {
      this.#offer(early.get(this.#nextIndex));
    }
  }

  /** @param {unknown} value */
  #offer(value) {
    if (this.#readers.size > 0) this.#readers.shift()({ done: false, value });
    else this.#ready.push(value);
  }

  end() {
    this.#over = true;
    while (this.#readers.size > 0) this.#readers.shift()(this.#lastStep());
  }

  /** @type {Output['fail']} */
  fail(error) {
    this.#failure = { error };
    this.#early.clear();
    this.end();
  }
}
