import { ignore } from '../errors.js';

/** @import { Output } from './collection.js' */

/**
 * The output of `map`, which keeps the results, and of `each`, which does not.
 * @implements {Output}
 */
export class Gather {
  /** @type {(results: unknown) => void} */
  #resolve = ignore;
  /** @type {(error: unknown) => void} */
  #reject = ignore;
  #results;

  /** @param {unknown[] | undefined} results */
  constructor(results) {
    this.#results = results;
    /** @type {Promise<any>} */
    this.promise = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  hasRoom() {
    return true;
  }

  /** @type {Output['put']} */
  put(index, result) {
    const results = this.#results;
    if (results === undefined) return;
    // A wide gap would turn the array into a hash table.
    while (results.length < index) results.push(undefined);
    results[index] = result;
  }

  /** @type {Output['end']} */
  end(count) {
    // The array of items may have shrunk on the way.
    if (this.#results !== undefined) this.#results.length = count;
    this.#resolve(this.#results);
  }

  /** @type {Output['fail']} */
  fail({ error, cancelled }) {
    if (cancelled) this.promise.catch(ignore);
    this.#reject(error);
  }
}
