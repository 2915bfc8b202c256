import { Context } from '#host';
import { AbortError, ignore } from '../errors.js';
import { Slots } from '../store/slots.js';
import { unwatch, watch } from '../tasks/signals.js';
import { OUTSIDE, QUEUED, RETRYING, SUSPENDED } from '../tasks/states.js';
import { ItemTask } from './item.js';
import { Source } from './source.js';

/** @import * as api from '../api.js' */
/** @import { CollectionTerms } from '../options/terms.js' */
/** @import { Dispatcher } from '../tasks/dispatcher.js' */
/** @import { Producers, Stoppable } from '../tasks/producers.js' */
/** @import { Failure } from '../tasks/task.js' */
/** @import { Tether } from './tether.js' */

/** The bound on each kind of backlog that a collection can build up. */
export const BACKLOG = 1024;
/** The bound on the items that wait for their key or a retry, where they are in memory anyway. */
const EAGER_BACKLOG = 100_000;

/**
 * Where a collection's results go.
 * @typedef {object} Output
 * @property {() => boolean} hasRoom Whether another item may be taken.
 * @property {(index: number, result: unknown) => void} put
 * @property {(count: number) => void} end After the last result.
 * @property {(failure: Failure) => void} fail After the last task is gone.
 */

/**
 * Lets a scheduler and a signal stop a collection. Returns a function that undoes that.
 * @type {(stoppable: Stoppable, producers: Producers, signal: AbortSignal | undefined) => () => void}
 */
function list(stoppable, { collections }, signal) {
  const slot = collections.put(stoppable);
  if (signal !== undefined) watch(signal, stoppable, (error) => stoppable.stop({ error, cancelled: true }));
  return () => {
    collections.free(slot);
    if (signal !== undefined) unwatch(signal, stoppable);
  };
}

/** The pump behind `map`, `each` and `stream`: it turns items into tasks, no faster than they start. */
export class Collection extends Context {
  /** Its tasks that are off their lanes, by state. */
  counts = [0, 0, 0];
  /** @type {Slots<ItemTask>} */
  #tasks = new Slots();
  /** Items that wait for `onError`. */
  #recovering = 0;
  #taken = 0;
  #results = 0;
  /** How many items may wait for their first start, as of the latest pump. */
  #readAhead = Infinity;
  #hungry = false;
  #isEager = false;
  /** @type {(() => void) | undefined} Set while it is under way. */
  #unlist;
  /** @type {Tether | undefined} */
  #tether;
  /** @type {Failure | undefined} */
  #failure;
  #sourceClosed = false;
  #dispatcher;
  #source;
  #fn;
  #terms;
  #output;

  /**
   * @param {Dispatcher} dispatcher
   * @param {api.Items<unknown>} items
   * @param {Function} fn
   * @param {CollectionTerms} terms
   * @param {Output} output
   */
  constructor(dispatcher, items, fn, terms, output) {
    super('golanes');
    this.#dispatcher = dispatcher;
    this.#source = new Source(items, this);
    this.#fn = fn;
    this.#terms = terms;
    this.#output = output;
  }

  /**
   * The stack must have room, as for `stop`.
   * @param {Tether} [tether] Stands for it, if it may be dropped half way.
   */
  begin(tether) {
    const { signal } = this.#terms;
    const { closed, producers, stalls, table } = this.#dispatcher;
    this.#unlist = list(tether ?? this, producers, signal);
    this.#tether = tether;
    tether?.tie(this, this.#unlist);
    if (signal?.aborted) return this.stop({ error: signal.reason, cancelled: true });
    if (closed !== undefined) return this.stop(closed);
    stalls.addedAfter = table.history.starts;
    this.refill();
  }

  refill() {
    this.#hungry = false;
    this.runInAsyncScope(this.pump, this);
  }

  /** Run it in the collection's context, which its tasks inherit. */
  pump() {
    const source = this.#source;
    const { readAhead, keyVaries } = this.#terms;
    // Reading far ahead finds other keys' items behind those of a key at its limit.
    this.#readAhead = readAhead ?? (keyVaries ? BACKLOG : Math.min(this.#dispatcher.link.limit, BACKLOG));
    while (!this.#hungry && this.#wantsItem()) source.take();
    if (source.taking && this.counts[QUEUED] < BACKLOG) this.#dispatcher.link.linger();
    this.#setEager(source.isEager && !source.ended && this.#terms.readAhead === undefined && this.#tasks.size > 0);
    this.#finish();
  }

  /** @param {boolean} isEager */
  #setEager(isEager) {
    if (isEager === this.#isEager) return;
    this.#isEager = isEager;
    const { producers } = this.#dispatcher;
    producers.eager ??= new Set();
    if (isEager) producers.eager.add(this);
    else producers.eager.delete(this);
  }

  /**
   * Reads past the items that wait, for so many lanes that they leave free. Returns how many it took.
   * @param {number} lanes
   */
  useSpare(lanes) {
    const { counts } = this;
    const before = this.#taken;
    // More items of the one key would only wait too.
    if (this.#hungry || (counts[QUEUED] > 0 && !this.#terms.keyVaries)) return 0;
    this.runInAsyncScope(() => {
      const end = before + Math.min(lanes, BACKLOG, EAGER_BACKLOG - counts[QUEUED] - counts[RETRYING]);
      while (this.#taken < end && !this.#hungry && this.#mayTake()) this.#source.take();
      this.pump();
    });
    return this.#taken - before;
  }

  /** Arranges a refill, if there is room for an item. */
  requestItems() {
    if (!this.#hungry && this.#wantsItem()) this.refillLater();
  }

  /** Takes no item until the next round is over, and then all that there is room for. */
  refillLater() {
    if (this.#hungry) return;
    this.#dispatcher.producers.feed(this);
    this.#hungry = true;
  }

  #wantsItem() {
    const { counts } = this;
    return counts[QUEUED] < this.#readAhead && counts[RETRYING] + this.#recovering < BACKLOG && this.#mayTake();
  }

  #mayTake() {
    const source = this.#source;
    return (
      !source.ended &&
      !source.taking &&
      this.counts[SUSPENDED] < BACKLOG &&
      this.#recovering < BACKLOG &&
      !(this.#dispatcher.isFull && this.#tasks.size > 0) &&
      this.#output.hasRoom()
    );
  }

  /** @param {unknown} item */
  accept(item) {
    const index = this.#taken++;
    let task;
    try {
      task = new ItemTask(this.#fn, this.#terms.of(item), this, item, index);
      // The options' functions may have stopped it.
      if (this.#failure !== undefined) return;
      this.#dispatcher.enqueue(task);
    } catch (error) {
      this.failItem(error, item, index);
    }
    // Only rounds yield to the event loop, and an item that was turned away will not bring one about.
    if (task === undefined || task.state === OUTSIDE) return this.refillLater();
    task.place = this.#tasks.put(task);
    // A perKey function may have stopped it too.
    if (this.#failure !== undefined) this.#abortTasks(this.#failure);
  }

  /**
   * @param {number} index
   * @param {unknown} result
   */
  putResult(index, result) {
    if (this.#failure !== undefined) return;
    this.#results++;
    this.#output.put(index, result);
    if (this.#results === this.#taken) this.#finish();
  }

  /**
   * @param {unknown} error
   * @param {unknown} item
   * @param {number} index
   */
  failItem(error, item, index) {
    const { onError } = this.#terms;
    const stop = (/** @type {unknown} */ thrown) => this.stop({ error: thrown, cancelled: false });
    if (onError === undefined || this.#failure !== undefined) return stop(error);
    try {
      Promise.resolve(onError(error, item)).then((result) => {
        this.#recovering--;
        this.putResult(index, result);
        this.requestItems();
      }, stop);
      this.#recovering++;
    } catch (thrown) {
      stop(thrown);
    }
  }

  /** @param {ItemTask} task */
  release(task) {
    if (task.place === 0) return;
    this.#tasks.free(task.place);
    if (this.#failure !== undefined) return this.#finish();
    this.requestItems();
    if (this.#tasks.size === 0 && !this.#hungry) this.#setEager(false);
  }

  /**
   * Takes no more items, and aborts those taken. Only the first call counts. The stack must have room.
   * @param {Failure} failure
   */
  stop(failure) {
    if (this.#failure !== undefined || this.#unlist === undefined) return;
    // The first error is the one reported, as when a for loop's body throws.
    this.#failure = failure;
    this.#source
      .close()
      .catch(ignore)
      .then(() => {
        this.#sourceClosed = true;
        this.#finish();
      });
    this.#abortTasks(failure);
  }

  /** @param {Failure} failure */
  #abortTasks(failure) {
    const { error: cause, cancelled } = failure;
    const reason = cancelled
      ? failure
      : { error: new AbortError('Another item of the collection failed', { cause }), cancelled: true };
    for (const task of this.#tasks.all()) this.#dispatcher.stop(task, reason);
  }

  /** Reports the outcome, if it is time. */
  #finish() {
    const failure = this.#failure;
    const over =
      failure === undefined
        ? this.#results === this.#taken && this.#source.ended
        : this.#tasks.size === 0 && this.#sourceClosed;
    if (!over || this.#unlist === undefined) return;
    this.#unlist();
    this.#unlist = undefined;
    this.#tether?.cut();
    this.#setEager(false);
    if (failure === undefined) this.#output.end(this.#results);
    else this.#output.fail(failure);
  }
}
