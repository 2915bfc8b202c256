import { test } from 'node:test';
import { now, onFakeClock, sleep } from './clock.js';

export const range = (length) => Array.from({ length }, (_, i) => i);

/** A test on the fake clock. */
export const timed = (name, body) => test(name, onFakeClock(body));

/** Resolves with how and when a promise settled. */
export const outcome = (promise) =>
  promise.then(
    (value) => ({ value, at: now() }),
    (error) => ({ error, at: now() }),
  );

/** Resolves with each promise's value, or the name of its error. */
export const valuesOrNames = (promises) => Promise.all(promises.map((promise) => promise.catch(({ name }) => name)));

export const raise = (error) => {
  throw error;
};

export async function collect(iterable) {
  const values = [];
  for await (const value of iterable) values.push(value);
  return values;
}

/** Notes what tasks see for themselves: which started, when, and how many ran at once. */
export class Probe {
  order = [];
  times = [];
  running = 0;
  peak = 0;

  async work(label, ms = 0) {
    this.order.push(label);
    this.times.push(now());
    this.peak = Math.max(this.peak, ++this.running);
    if (ms > 0) await sleep(ms);
    this.running--;
    return label;
  }

  timesOf(label) {
    return this.times.filter((_, i) => this.order[i] === label);
  }
}

const collections = {
  map: (scheduler, ...args) => scheduler.map(...args),
  each: (scheduler, ...args) => scheduler.each(...args),
  stream: (scheduler, ...args) => collect(scheduler.stream(...args)),
};

/** `map`, made of `add`. */
function addEach(scheduler, items, fn, { readAhead, ...options } = {}) {
  const optionsOf = (item) =>
    Object.fromEntries(
      Object.entries(options).map(([name, value]) => [name, typeof value === 'function' ? value(item) : value]),
    );
  return Promise.all(items.map((item, index) => scheduler.add((task) => fn(item, index, task), optionsOf(item))));
}

const through = (ways) => (name, body) => {
  for (const [way, run] of Object.entries(ways)) timed(`${name} (${way})`, (t) => body(run, t, way));
};

/** A timed test for each collection. Its body gets `run(scheduler, items, fn, options)`. */
export const inEveryCollection = through(collections);

/** As `inEveryCollection`, and for `add` too. */
export const inEveryWay = through({ add: addEach, ...collections });

/** The numbers from 0, as `sync` or `async` items. It counts how many were taken, and how often it was closed. */
export class Source {
  taken = 0;
  closed = 0;

  constructor(length = Infinity) {
    const next = () => (this.taken < length ? { done: false, value: this.taken++ } : { done: true });
    const close = () => ({ done: true, value: this.closed++ });
    this.sync = { [Symbol.iterator]: () => ({ next, return: close }) };
    this.async = { [Symbol.asyncIterator]: () => ({ next: async () => next(), return: async () => close() }) };
  }
}
