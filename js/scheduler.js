import { needStack } from './bridge/stack.js';
import { Collection } from './collections/collection.js';
import { Feed } from './collections/feed.js';
import { Gather } from './collections/gather.js';
import { checkItems } from './collections/source.js';
import { Stream } from './collections/stream.js';
import { AbortError, ignore } from './errors.js';
import { FEED } from './hooks.js';
import * as check from './options/checks.js';
import { COLLECTION_OPTIONS, CollectionTerms, STREAM_OPTIONS, TASK_OPTIONS, Terms } from './options/terms.js';
import { noteUse } from './shapes.js';
import { Dispatcher } from './tasks/dispatcher.js';
import { idsByLane } from './tasks/lanes.js';
import { readKeyStats, readStats } from './tasks/stats.js';
import { AddedTask, SubmittedTask } from './tasks/task.js';

/** @import * as api from './api.js' */

const makeScheduler = () => new Scheduler();

/**
 * The public face, documented in api.d.ts. It checks the arguments and passes them on.
 * @implements {api.Scheduler}
 */
export class Scheduler {
  #dispatcher;

  /** @param {number | 'auto' | api.SchedulerOptions} [options] */
  constructor(options = {}) {
    this.#dispatcher = new Dispatcher(options);
    noteUse(makeScheduler);
  }

  /** @type {api.Scheduler['add']} */
  add(fn, options) {
    return this.#enqueue(new AddedTask(check.callable('fn', fn), this.#taskTerms(options)));
  }

  /** @type {api.Scheduler['submit']} */
  submit(fn, options) {
    return this.#enqueue(
      new SubmittedTask(check.callable('fn', fn), this.#taskTerms(options), this.#dispatcher.table.listeners),
    );
  }

  /** @param {api.TaskOptions | undefined} options */
  #taskTerms(options) {
    const { defaults } = this.#dispatcher.settings;
    return options === undefined ? defaults : new Terms(check.fields('options', options, TASK_OPTIONS), defaults);
  }

  /** @param {AddedTask} task */
  #enqueue(task) {
    const dispatcher = this.#dispatcher;
    dispatcher.stalls.addedAfter = dispatcher.table.history.starts;
    noteUse(makeScheduler);
    // Only a full stack can keep the promise's executor from running, and the promise has then rejected.
    if (task.resolve !== ignore) dispatcher.enqueue(task);
    return task.promise;
  }

  /** @type {api.Scheduler['map']} */
  map(items, fn, options) {
    return this.#gather(items, fn, options, new Array(Array.isArray(items) ? items.length : 0));
  }

  /** @type {api.Scheduler['each']} */
  each(items, fn, options) {
    return this.#gather(items, fn, options, undefined);
  }

  /** @type {api.Scheduler['stream']} */
  stream(items, fn, options) {
    return new Stream(
      this.#dispatcher,
      items,
      fn,
      this.#collectionTerms(items, fn, options, STREAM_OPTIONS),
    ).iterator();
  }

  /**
   * @param {api.Items<unknown>} items
   * @param {Function} fn
   * @param {api.CollectionOptions<any, unknown> | undefined} options
   * @param {unknown[] | undefined} results
   */
  #gather(items, fn, options, results) {
    const terms = this.#collectionTerms(items, fn, options, COLLECTION_OPTIONS);
    needStack();
    const output = new Gather(results);
    new Collection(this.#dispatcher, items, fn, terms, output).begin();
    return output.promise;
  }

  /**
   * @param {api.Items<unknown>} items
   * @param {Function} fn
   * @param {api.StreamOptions<any, unknown> | undefined} options
   * @param {string[]} known
   */
  #collectionTerms(items, fn, options = {}, known) {
    const { settings } = this.#dispatcher;
    noteUse(makeScheduler, Infinity);
    checkItems(items);
    check.callable('fn', fn);
    const terms = new CollectionTerms(check.fields('options', options, known), settings.defaults);
    if (options.cost === undefined) this.#dispatcher.allowNoCost(options.key !== undefined);
    return terms;
  }

  /** @type {import('./hook-types.js').OpenFeed} */
  [FEED](options, onChange) {
    return new Feed(this.#dispatcher, options, onChange);
  }

  idle() {
    return this.#dispatcher.waiters.idle();
  }

  pause() {
    this.#change((settings) => settings.setPaused(true));
  }

  resume() {
    this.#change((settings) => settings.setPaused(false));
    this.#dispatcher.table.permits?.gate.liftHolds();
  }

  clear() {
    return this.#dispatcher.clear({ error: new AbortError('The queue was cleared'), cancelled: true });
  }

  /** @type {api.Scheduler['close']} */
  close(options = {}) {
    const { abort } = check.fields('options', options, ['abort']);
    return this.#dispatcher.close(check.optional(check.flag, 'abort', abort, false));
  }

  /** @type {api.Scheduler['setPriority']} */
  setPriority(name, priority) {
    return this.#dispatcher.setPriority(check.label('name', name), check.finite('priority', priority));
  }

  get concurrency() {
    return this.#dispatcher.settings.concurrency;
  }

  set concurrency(concurrency) {
    this.#change((settings) => settings.setConcurrency(concurrency, this.#dispatcher.link.limit));
  }

  get rate() {
    return this.#dispatcher.settings.rate;
  }

  set rate(rate) {
    this.#change((settings) => settings.setRate(rate));
  }

  get perKey() {
    return this.#dispatcher.settings.perKey;
  }

  set perKey(perKey) {
    this.#change((settings) => settings.setPerKey(perKey));
  }

  /** @param {(settings: Dispatcher['settings']) => void} change */
  #change(change) {
    change(this.#dispatcher.settings);
    this.#dispatcher.producers.announce();
  }

  /**
   * @param {string | number} [key]
   * @returns {any}
   */
  stats(key) {
    return key === undefined ? readStats(this.#dispatcher) : readKeyStats(this.#dispatcher, check.label('key', key));
  }

  timeline() {
    return this.#dispatcher.table.history.read();
  }

  lanes() {
    return idsByLane(this.timeline());
  }

  /**
   * @template {keyof api.SchedulerEvents} Event
   * @param {Event} event
   * @param {api.SchedulerEvents[Event]} listener
   */
  on(event, listener) {
    const { listeners, clock } = this.#dispatcher.table;
    listeners.add(event, listener);
    clock.setExact(listeners.wantRecords);
    return this;
  }

  /**
   * @template {keyof api.SchedulerEvents} Event
   * @param {Event} event
   * @param {api.SchedulerEvents[Event]} listener
   */
  off(event, listener) {
    const { listeners, clock } = this.#dispatcher.table;
    listeners.remove(event, listener);
    clock.setExact(listeners.wantRecords);
    return this;
  }
}
