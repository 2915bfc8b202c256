import { Limits, NO_LIMITS } from '../options/limits.js';
import { Slots } from '../store/slots.js';
import { detach } from '../store/strings.js';
import { STATES } from './states.js';

/** @import { KeyLimits } from '../api.js' */
/** @import { Link } from '../bridge/link.js' */
/** @typedef {string | number} Key */
/** @typedef {Limits | ((key: Key) => KeyLimits | undefined)} Rule */

const NO_COUNTS = new Int32Array(0);
const COUNTS_COST = 1;
const ADAPTS = 2;

/**
 * The keys that Go remembers, by the handles that it knows them by. It says when one can be released. A key is a few
 * numbers in arrays rather than an object, as there may be millions.
 */
export class Keys {
  /** @type {Rule} */
  rule = NO_LIMITS;
  /** @type {Slots<Key>} */
  names = new Slots();
  /** For each handle, how many tasks are in each state. */
  counts = NO_COUNTS;
  /** @type {Map<Key, number> | undefined} */
  #handles;
  #traits = [0];
  /** What each key's limit began as, for while Go cannot be asked. */
  #initials = [Infinity];
  #link;

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
  }

  /** @param {Key} key */
  find(key) {
    return this.#handles?.get(key);
  }

  /**
   * It may run the user's function, and throw.
   * @param {Key} key
   */
  limitsOf(key, rule = this.rule) {
    if (typeof rule !== 'function') return rule;
    const given = rule(key);
    return given === undefined ? NO_LIMITS : new Limits('perKey(key)', given);
  }

  /**
   * Returns the handle of a key that is about to get its first task.
   * @param {Key} key
   * @param {Limits} limits
   */
  open(key, limits) {
    const name = detach(key);
    const handle = this.names.put(name);
    if (this.counts.length <= handle * STATES) {
      const counts = new Int32Array(4 * handle * STATES);
      counts.set(this.counts);
      this.counts = counts;
    }
    this.#limit(handle, limits, true);
    this.#handles ??= new Map();
    this.#handles.set(name, handle);
    return handle;
  }

  /**
   * Gives every key the limits of a new rule. If that throws for any of them, nothing changes.
   * @param {Rule} rule
   */
  setRule(rule) {
    /** @type {[number, Limits][]} */
    const all = [];
    for (const [key, handle] of this.#handles ?? []) all.push([handle, this.limitsOf(key, rule)]);
    this.rule = rule;
    for (const [handle, limits] of all) this.#limit(handle, limits, false);
  }

  /** @type {(handle: number, limits: Limits, isNew: boolean) => void} */
  #limit(handle, limits, isNew) {
    this.#link.setLimits(handle, limits, isNew);
    this.#traits[handle] = (limits.countsCost ? COUNTS_COST : 0) | (limits.adapts ? ADAPTS : 0);
    this.#initials[handle] = limits.initial;
  }

  /**
   * A function is not asked about a key that has not arrived.
   * @param {number | undefined} handle
   */
  initialLimit(handle) {
    if (handle !== undefined) return this.#initials[handle];
    return typeof this.rule === 'function' ? undefined : this.rule.initial;
  }

  /** @param {number} handle */
  countsCost(handle) {
    return (this.#traits[handle] & COUNTS_COST) !== 0;
  }

  /** @param {number} handle */
  adapts(handle) {
    return (this.#traits[handle] & ADAPTS) !== 0;
  }

  /** @param {number} handle */
  release(handle) {
    this.#handles?.delete(this.names.values[handle]);
    this.names.free(handle);
    if (this.names.values.length > 1) return;
    this.counts = NO_COUNTS;
    this.#traits = [0];
    this.#initials = [Infinity];
  }
}
