// The names of all options, and the values of a task's and a collection's.
import * as check from './checks.js';

/** @import { ItemOptions, RetryOptions, StreamOptions, TaskOptions } from '../api.js' */
/** @typedef {{ retries: number, delay: number, maxDelay: number, when: RetryOptions['when'] }} Retry */

/** The task options for which a scheduler has defaults. */
const DEFAULTED_OPTIONS = /** @type {const} */ (['timeout', 'deadline', 'retry']);
const ITEM_OPTIONS = /** @type {const} */ (['name', 'priority', 'weight', 'key', 'cost']);
export const SCHEDULER_OPTIONS = [
  ...['concurrency', 'rate', 'perKey', 'shared', ...DEFAULTED_OPTIONS],
  ...['overload', 'grace', 'maxHold', 'maxQueued', 'history'],
];
export const TASK_OPTIONS = [...ITEM_OPTIONS, 'signal', ...DEFAULTED_OPTIONS];
export const COLLECTION_OPTIONS = [...TASK_OPTIONS, 'onError', 'readAhead'];
export const STREAM_OPTIONS = [...COLLECTION_OPTIONS, 'ordered'];
const RETRY_OPTIONS = ['retries', 'delay', 'maxDelay', 'when'];

/** @type {Retry} */
const NO_RETRY = { retries: 0, delay: 100, maxDelay: 30_000, when: undefined };

/** @type {(name: string, retry: number | RetryOptions) => Retry} */
function checkRetry(name, retry) {
  const { delay, maxDelay, when } = NO_RETRY;
  if (!check.isObject(retry)) return { retries: check.size(name, retry), delay, maxDelay, when };
  check.fields(name, retry, RETRY_OPTIONS);
  return {
    retries: check.size('retry.retries', retry.retries),
    delay: check.optional(check.amount, 'retry.delay', retry.delay, delay),
    maxDelay: check.optional(check.duration, 'retry.maxDelay', retry.maxDelay, maxDelay),
    when: check.optional(check.callable, 'retry.when', retry.when, when),
  };
}

/** A task's options, checked and with the defaults filled in. Tasks without options share their scheduler's. */
export class Terms {
  /**
   * @param {TaskOptions} options
   * @param {Readonly<Terms>} [base]
   * @param {boolean} [item] Whether a collection took the task.
   */
  constructor({ name, key, priority, weight, cost, signal, timeout, deadline, retry }, base, item = false) {
    /** @type {string | number | undefined} */
    this.name = name === undefined ? base?.name : check.label('name', name);
    /** @type {string | number | undefined} */
    this.key = key === undefined ? base?.key : check.label('key', key);
    /** @type {number} */
    this.priority = priority === undefined ? (base?.priority ?? 0) : check.finite('priority', priority);
    /** @type {number} */
    this.weight = weight === undefined ? (base?.weight ?? 1) : check.count('weight', weight);
    /** @type {number | undefined} */
    this.cost = cost === undefined ? base?.cost : check.amount('cost', cost);
    /** @type {AbortSignal | undefined} */
    this.signal = signal === undefined ? base?.signal : check.abortSignal('signal', signal);
    /** @type {number} */
    this.timeout = timeout === undefined ? (base?.timeout ?? Infinity) : check.timeLimit('timeout', timeout);
    /** @type {number} */
    this.deadline = deadline === undefined ? (base?.deadline ?? Infinity) : check.timeLimit('deadline', deadline);
    /** @type {Retry} */
    this.retry = retry === undefined ? (base?.retry ?? NO_RETRY) : checkRetry('retry', retry);
    this.item = item;
    /** The number by which Go knows the key, while a task has these terms. */
    this.handle = 0;
  }

  /** Whether tasks can share them with no field of their own, and they refer to nothing that could be large. */
  get isSimple() {
    const bare = this.name === undefined && this.key === undefined && this.signal === undefined && !this.retry.when;
    return bare && this.priority === 0 && this.deadline === Infinity;
  }
}

/** Task options of which some may be functions of an item. */
export class ItemTerms {
  #shared;
  /** @type {{ [Name in keyof ItemOptions]?: (item: unknown) => ItemOptions[Name] } | undefined} */
  #perItem;

  /**
   * @param {StreamOptions<any, unknown>} options
   * @param {Terms} defaults
   * @param {AbortSignal} [signal] For each task to watch.
   */
  constructor(options, defaults, signal) {
    this.keyVaries = typeof options.key === 'function';
    /** @type {Record<string, unknown>} */
    const shared = { signal };
    for (const name of DEFAULTED_OPTIONS) if (options[name] !== undefined) shared[name] = options[name];
    for (const name of ITEM_OPTIONS) {
      const value = options[name];
      if (typeof value === 'function') this.#perItem = { ...this.#perItem, [name]: value };
      else if (value !== undefined) shared[name] = value;
    }
    this.#shared = new Terms(shared, defaults, true);
  }

  /** @param {unknown} item */
  of(item) {
    if (this.#perItem === undefined) return this.#shared;
    const { name, priority, weight, key, cost } = this.#perItem;
    return new Terms(
      { name: name?.(item), priority: priority?.(item), weight: weight?.(item), key: key?.(item), cost: cost?.(item) },
      this.#shared,
      true,
    );
  }
}

/** A collection's options, checked. It watches its signal itself. */
export class CollectionTerms extends ItemTerms {
  /**
   * @param {StreamOptions<any, unknown>} options
   * @param {Terms} defaults
   */
  constructor(options, defaults) {
    super(options, defaults);
    this.signal = check.optional(check.abortSignal, 'signal', options.signal, undefined);
    this.onError = check.optional(check.callable, 'onError', options.onError, undefined);
    this.readAhead = check.optional(check.limit, 'readAhead', options.readAhead, undefined);
    this.ordered = check.optional(check.flag, 'ordered', options.ordered, true);
  }
}
