/**
 * Reading the clock costs a fifth of an instant task. So each millisecond this many events get a time of their own, and
 * any more take that of a round.
 */
const READINGS_PER_MS = 64;

/** @typedef {{ time: number }} Stamp */

/** The times in records. No limit depends on them. */
export class Clock {
  /** The latest reading. */
  time = 0.5;
  #readings = READINGS_PER_MS;
  /** What a reading uses of those. */
  #price = 1;
  #refilledAt = 0.5;
  /** @type {Stamp} Gets the time of the next round. */
  #coming = { time: 0.5 };

  /** @param {boolean} exact Whether every event gets its own reading, as listeners' records need. */
  setExact(exact) {
    this.#price = exact ? 0 : 1;
    this.#readings = READINGS_PER_MS;
  }

  /** Reads the clock if it can afford to, and returns whether it did. */
  read() {
    if (this.#readings === 0) return false;
    this.#readings -= this.#price;
    this.time = this.#coming.time = performance.now();
    return true;
  }

  /** @returns {Stamp} */
  stamp() {
    return this.read() ? { time: this.time } : this.#coming;
  }

  /** @param {number} now The time of a round. */
  set(now) {
    this.time = this.#coming.time = now;
    this.#coming = { time: now };
    if (Math.abs(now - this.#refilledAt) < 1) return;
    this.#readings = READINGS_PER_MS;
    this.#refilledAt = now;
  }
}
