import { Encoder, MAX_EVENTS, MAX_VALUES } from '../generated/format.js';

/** @typedef {{ heads: number[], count: number, values: number[], length: number }} Batch */

/** The events that Go has yet to hear, cut into batches that fit its buffer. It has a method for each event. */
export class Outbox extends Encoder {
  /** @type {Batch[]} Those before the current one. */
  full = [];

  /** @param {number} values */
  reserve(values) {
    if (this.count === MAX_EVENTS || this.length + values > MAX_VALUES) this.#cut();
    this.room = MAX_EVENTS;
    return this.length;
  }

  #cut() {
    const { heads, count, values, length } = this;
    this.full.push({ heads: heads.slice(0, count), count, values: values.slice(0, length), length });
    this.count = this.length = 0;
  }
}
