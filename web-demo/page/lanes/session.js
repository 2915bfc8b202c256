import { Scheduler } from 'golanes';

/** @import { AttemptRecord, Outcome } from 'golanes' */
/** @typedef {{ label: string, lane: number, start: number, end?: number, outcome: Outcome }} Bar */

/** The most milliseconds that the chart shows. */
export const WINDOW = 10_000;
export const RETRY = { retries: 2, delay: 500 };
const RECENT = 12;

/** One scheduler, and what the page shows of it. Tasks are named by their numbers, from 1. */
export class Session {
  scheduler = new Scheduler(2);
  /** @type {Set<Bar>} The attempts within the window, in order of start. */
  bars = new Set();
  /** @type {Set<number>} */
  queued = new Set();
  /** @type {Map<number, Bar>} */
  running = new Map();
  /** @type {{ number: number, ok: boolean }[]} The latest to settle. */
  done = [];
  added = 0;
  busy = false;
  failures = false;
  retries = false;
  #onChange;
  #elapsed = 0;
  /** @type {number | undefined} */
  #busySince;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    this.scheduler.on('taskStart', (record) => this.#started(record)).on('taskEnd', (record) => this.#ended(record));
  }

  /** The chart's clock. It stands still while nothing can happen, so that the picture stays. */
  get now() {
    return this.#elapsed + (this.#busySince === undefined ? 0 : performance.now() - this.#busySince);
  }

  /** Adds a task for each duration. */
  add(/** @type {number[]} */ durations) {
    // Asking at each failure lets the switch reach tasks that are already queued.
    const retry = { ...RETRY, when: () => this.retries };
    for (const ms of durations) {
      const number = ++this.added;
      this.queued.add(number);
      this.scheduler
        .add(() => this.#work(ms), { name: number, retry })
        .then(
          () => this.#settled(number, true),
          () => this.#settled(number, false),
        );
    }
    this.#changed();
  }

  togglePause() {
    if (this.scheduler.stats().paused) this.scheduler.resume();
    else this.scheduler.pause();
    this.#changed();
  }

  async #work(/** @type {number} */ ms) {
    await new Promise((resolve) => setTimeout(resolve, ms));
    if (this.failures && Math.random() < 1 / 3) throw new Error('Simulated failure');
  }

  #started(/** @type {AttemptRecord} */ { name, lane, attempt, outcome }) {
    const bar = { label: attempt > 1 ? `${name} ↻` : `${name}`, lane, start: this.now, outcome };
    for (const old of this.bars) {
      if ((old.end ?? Infinity) > bar.start - WINDOW) break;
      this.bars.delete(old);
    }
    this.bars.add(bar);
    this.queued.delete(Number(name));
    this.running.set(Number(name), bar);
    this.#changed();
  }

  #ended(/** @type {AttemptRecord} */ { name, outcome }) {
    const number = Number(name);
    Object.assign(/** @type {Bar} */ (this.running.get(number)), { end: this.now, outcome });
    this.running.delete(number);
    // It waits for a retry, unless its promise now rejects.
    if (outcome !== 'ok') this.queued.add(number);
    this.#changed();
  }

  /** @type {(number: number, ok: boolean) => void} */
  #settled(number, ok) {
    this.queued.delete(number);
    if (this.done.push({ number, ok }) > RECENT) this.done.shift();
    this.#changed();
  }

  #changed() {
    const { running, queued, paused } = this.scheduler.stats();
    this.#elapsed = this.now;
    this.busy = running > 0 || (queued > 0 && !paused);
    // Time counts from the first start.
    this.#busySince = this.busy && this.bars.size > 0 ? performance.now() : undefined;
    this.#onChange();
  }
}
