import { needStack } from '../bridge/stack.js';
import { JOIN } from '../hooks.js';
import * as check from '../options/checks.js';
import { checkConcurrency, checkRates, freezeLimits, Limits, listRates, NO_LIMITS } from '../options/limits.js';
import { SCHEDULER_OPTIONS, Terms } from '../options/terms.js';
import { Keys } from './keys.js';

/** @import { Concurrency, PerKey, SchedulerOptions } from '../api.js' */
/** @import { Link } from '../bridge/link.js' */
/** @import { Join } from '../hook-types.js' */
/** @import { Rates } from '../options/limits.js' */

/** @type {(name: string, shared: any) => Join} */
function checkShared(name, shared) {
  if (typeof shared?.[JOIN] === 'function') return (member) => shared[JOIN](member);
  throw check.misuse(TypeError, name, shared, 'what share() of golanes/redis resolves with');
}

/** A scheduler's settings: it checks each one, tells Go, and keeps it as given to be read back. */
export class Settings {
  /** @type {Concurrency} */
  concurrency = 3;
  /** @type {Rates} */
  rate;
  /** @type {PerKey | undefined} */
  perKey;
  paused = false;
  countsCost = false;
  #link;

  /**
   * @param {number | 'auto' | SchedulerOptions} given
   * @param {Link} link
   */
  constructor(given, link) {
    const options = check.isObject(given) ? check.fields('options', given, SCHEDULER_OPTIONS) : { concurrency: given };
    const { concurrency = 3, rate, perKey } = options;
    this.#link = link;
    this.keys = new Keys(link);
    this.defaults = new Terms(/** @type {{}} */ (options));
    this.history = check.optional(check.size, 'history', options.history, 10_000);
    this.grace = check.optional(check.duration, 'grace', options.grace, 10_000);
    this.overload = check.optional(check.callable, 'overload', options.overload, undefined);
    this.join = check.optional(checkShared, 'shared', options.shared, undefined);
    const maxHold = check.optional(check.duration, 'maxHold', options.maxHold, 3_600_000);
    const maxQueued = check.optional(check.size, 'maxQueued', options.maxQueued, Infinity);
    const epoch = Date.now() - performance.now();
    link.open({ grace: this.grace, maxHold, epoch, seed: Math.random() * 2 ** 53, shared: this.join !== undefined });
    if (maxQueued !== Infinity) link.setQueueing(0, maxQueued, false);
    this.setConcurrency(concurrency, undefined);
    if (rate !== undefined) this.setRate(rate);
    if (perKey !== undefined) this.setPerKey(perKey);
  }

  /**
   * @param {Concurrency} concurrency
   * @param {number | undefined} inForce
   */
  setConcurrency(concurrency, inForce) {
    const range = checkConcurrency('concurrency', concurrency, inForce);
    const { min, max, initial, restart } = range;
    const kept =
      typeof concurrency === 'object' ? Object.freeze(restart ? { min, max, initial } : { min, max }) : concurrency;
    this.#link.setConcurrency(0, range);
    this.#link.limit = initial;
    this.concurrency = kept;
    this.#link.adapts = min !== max;
  }

  /** @param {Rates} rate */
  setRate(rate) {
    const kept = checkRates('rate', rate);
    const rates = listRates(kept);
    const countsCost = rates.some((one) => one.countsCost);
    this.#link.setRates(0, rates, performance.now());
    this.rate = kept;
    this.countsCost = countsCost;
  }

  /** @param {PerKey | undefined} perKey */
  setPerKey(perKey) {
    /** @type {Keys['rule']} */
    let rule = NO_LIMITS;
    let kept = perKey;
    if (typeof perKey === 'function') {
      rule = perKey;
    } else if (perKey !== undefined) {
      rule = new Limits('perKey', perKey);
      kept = freezeLimits(perKey, rule);
    }
    if (this.keys.names.size > 0) needStack();
    this.keys.setRule(rule);
    this.perKey = kept;
  }

  /** @param {boolean} paused */
  setPaused(paused) {
    if (!paused) {
      this.#link.liftHolds();
      this.#link.heldUntil = -Infinity;
    }
    this.#link.setPaused(paused);
    this.paused = paused;
  }
}
