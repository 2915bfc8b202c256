/** A longer delay overflows, and fires at once. */
const LONGEST_DELAY = 2 ** 31 - 1;

/** A scheduler's one timer. It may ring early: Go looks at the time, and asks again. */
export class Alarm {
  #at = Infinity;
  /** @type {{ ref?(): void, unref?(): void } | undefined} A number in browsers. */
  #timer;
  #keepsAlive = true;
  /** @type {((timer: any) => void) | undefined} The one that goes with the timer: fake timers come and go. */
  #clearTimeout;
  #sleeper;

  /** @param {{ wake(): void }} sleeper Held weakly: a timer that only tidies up must not keep a dropped scheduler. */
  constructor(sleeper) {
    this.#sleeper = new WeakRef(sleeper);
  }

  /**
   * @param {number} at Infinity for never.
   * @param {boolean} keepAlive Whether the process must stay for it.
   */
  set(at, keepAlive) {
    if (at === Infinity) return this.cancel();
    // A timer that is due earlier is left alone: the deadline moves with every task that has a timeout.
    if (at < this.#at || this.#clearTimeout !== clearTimeout) {
      this.cancel();
      // Timers fire up to a millisecond early, so 0 could spin.
      const delay = Math.min(Math.max(Math.ceil(at - performance.now() - 1e-6), 1), LONGEST_DELAY);
      this.#timer = setTimeout(() => this.#fire(), delay);
      this.#at = at;
      this.#clearTimeout = clearTimeout;
      this.#keepsAlive = true;
    }
    if (keepAlive === this.#keepsAlive) return;
    this.#keepsAlive = keepAlive;
    if (keepAlive) this.#timer?.ref?.();
    else this.#timer?.unref?.();
  }

  cancel() {
    if (this.#at === Infinity) return;
    this.#clearTimeout?.call(undefined, this.#timer);
    this.#at = Infinity;
    this.#timer = undefined;
  }

  #fire() {
    this.#at = Infinity;
    this.#timer = undefined;
    this.#sleeper.deref()?.wake();
  }
}
