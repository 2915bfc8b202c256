/** The mean milliseconds of work in a call. */
export const WORK = 60;

/** A pretend server that works on `capacity` calls at once. The others wait their turn. */
export class Service {
  #capacity;
  #working = 0;
  /** @type {Map<number, () => void>} How to answer each waiting call, by its place in line. */
  #waiting = new Map();
  #served = 0;

  /** @param {number} capacity */
  constructor(capacity) {
    this.#capacity = capacity;
  }

  resize(/** @type {number} */ capacity) {
    this.#capacity = capacity;
    this.#serve();
  }

  /**
   * Like most servers, it does the work even when the caller has given up.
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  call(signal) {
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      this.#waiting.set(this.#served + this.#waiting.size, resolve);
      this.#serve();
    });
  }

  #serve() {
    while (this.#working < this.#capacity) {
      const answer = this.#waiting.get(this.#served);
      if (!answer) return;
      this.#waiting.delete(this.#served++);
      this.#working++;
      const finish = () => {
        this.#working--;
        answer();
        this.#serve();
      };
      setTimeout(finish, WORK * (0.75 + Math.random() / 2));
    }
  }
}
