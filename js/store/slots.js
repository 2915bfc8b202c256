/** A table this large is rebuilt once empty, so that a burst does not hold memory for ever. */
const SHRINK_ABOVE = 4096;

/**
 * Gives values small numbers from 1, and reuses them.
 * @template T
 */
export class Slots {
  /** @type {any[]} A free slot holds the number of the next free one. */
  values = [undefined];
  #nextFree = 0;
  size = 0;

  /** @param {T} value */
  put(value) {
    const { values } = this;
    let slot = this.#nextFree;
    if (slot === 0) {
      slot = values.push(value) - 1;
    } else {
      this.#nextFree = values[slot];
      values[slot] = value;
    }
    this.size++;
    return slot;
  }

  /** @param {number} slot */
  free(slot) {
    this.values[slot] = this.#nextFree;
    this.#nextFree = slot;
    if (--this.size === 0 && this.values.length > SHRINK_ABOVE) {
      this.values = [undefined];
      this.#nextFree = 0;
    }
  }

  /**
   * A copy, safe to loop over while values come and go. They must be objects.
   * @returns {T[]}
   */
  all() {
    return this.values.filter((value) => typeof value === 'object');
  }
}
