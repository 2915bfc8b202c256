import * as format from '../generated/format.js';
import { Alarm } from './alarm.js';
import { setBusy } from './busy.js';
import { Instance } from './instance.js';
import { connect } from './loader.js';
import { Outbox } from './outbox.js';
import { needStack } from './stack.js';
import { afterTurn, mustYield } from './turns.js';

/** @import { Batch } from './outbox.js' */

/**
 * All that the bridge knows of the scheduler above it.
 * @typedef {object} Owner
 * @property {boolean} hasWork Whether it has tasks that can go on without a call from the user.
 * @property {(now: number) => void} beforeRound
 * @property {(slot: number, lane: number, attempt: number, mayRetry: boolean) => void} start
 * @property {(slot: number, lane: number) => void} resume
 * @property {(kind: number, slot: number) => void} obey Carries out any other command.
 * @property {() => void} afterRound
 * @property {() => number} rest Nothing is due. Returns when to be woken anyway, without keeping the process alive.
 * @property {(error: Error) => void} failToLoad
 * @property {(error: Error) => void} crash
 * @property {() => void} exiting The process has nothing left to wait for.
 */

/** For microtasks, as fake timers replace `queueMicrotask`. */
const resolved = Promise.resolve();
const YIELD_MICROTASKS = 3;

/** One scheduler's line to Go. Each event asks for a round, which takes the events over and brings commands back. */
export class Link extends Outbox {
  // What Go said last: see Round, in wasm/scheduler/round.go. Each starts as a float, for the reason in shapes.js.
  limit = Infinity;
  heldUntil = -Infinity;
  spare = -0;
  lanesFull = false;
  /** Whether the scheduler's own limit adapts. Only then are starts timed. */
  adapts = false;
  #owner;
  /** @type {Instance | undefined} */
  #go;
  #handle = 0;
  /** Whether a flush is coming or under way. */
  #due = true;
  /** Whether something has happened that the latest round did not see. */
  #stale = false;
  /** The starts that Go has yet to hear were made. It takes back the others. */
  #began = 0;
  /** How long those took. */
  #spent = -0;
  #busy = false;
  #lingering = 0;
  /** @type {Alarm | undefined} */
  #alarm;
  #flushSoon = () => this.#flush();
  #goOn = () => {
    if (this.#due) return;
    this.#due = true;
    this.#flush();
  };

  /** @param {Owner} owner */
  constructor(owner) {
    super();
    this.#owner = owner;
  }

  /** Has the next event ask for a round. Those of the setting up do not, so that an unused scheduler never loads Go. */
  ready() {
    this.#due = false;
    this.room = 0;
  }

  /** @param {number} values */
  reserve(values) {
    this.wake();
    return super.reserve(values);
  }

  /** Asks for a round, in a microtask. */
  wake() {
    this.#stale = true;
    if (this.#due) return;
    resolved.then(this.#flushSoon);
    this.#due = true;
  }

  /** Puts the coming round off by as long as an async generator takes to yield, so that its next item shares it. */
  linger() {
    this.#lingering = YIELD_MICROTASKS;
  }

  /**
   * Gives a key all its limits or, if it is new, those that it has.
   * @param {number} handle
   * @param {import('../options/limits.js').Limits} limits
   * @param {boolean} isNew
   */
  setLimits(handle, { concurrency, rates, maxQueued, ordered }, isNew) {
    const { interrupted } = this;
    if (!isNew || concurrency.max !== Infinity) this.setConcurrency(handle, concurrency);
    if (!isNew || rates.length > 0) this.setRates(handle, rates, isNew ? 0 : performance.now());
    if (!isNew || maxQueued !== Infinity || ordered) this.setQueueing(handle, maxQueued, ordered);
    if (isNew) this.interrupted = interrupted;
  }

  /** @type {(slot: number, cost: number, before: number) => void} */
  correctCost(slot, cost, before) {
    this.setCost(slot, cost, performance.now());
    if (cost > before) this.interrupted = true;
  }

  /**
   * Reads a scope at once, after the events so far. It starts nothing. There is no answer without a running Go.
   * @param {number} handle
   */
  inspect(handle) {
    const go = this.#go;
    if (go === undefined) return undefined;
    needStack();
    go.ints[format.HEADER_KEY] = handle;
    if (!this.#send(go, format.CALL_INSPECT, performance.now())) return undefined;
    const { words, ints } = go;
    const heldUntil = words[format.VIEW_HELD_UNTIL];
    if (handle === 0) this.heldUntil = heldUntil;
    return { limit: words[format.VIEW_LIMIT], heldUntil, blocked: ints[format.VIEW_BLOCKED] !== 0 };
  }

  #flush() {
    if (this.#lingering > 0) {
      this.#lingering--;
      return void resolved.then(this.#flushSoon);
    }
    const go = this.#go ?? this.#attach();
    if (go === undefined) return;
    const owner = this.#owner;
    /** @type {number} */
    let next;
    let wakeAt;
    do {
      const now = performance.now();
      owner.beforeRound(now);
      if (mustYield(now)) {
        // Not due while it waits, so that a later event makes up for a turn that the host drops.
        this.ready();
        return afterTurn(this.#goOn);
      }
      this.#stale = this.interrupted = false;
      this.room = 0;
      if (!this.#send(go, format.CALL_DECIDE, now)) return this.#lose(go);
      const { words, ints } = go;
      next = ints[format.ROUND_NEXT];
      wakeAt = words[format.ROUND_WAKE];
      this.limit = words[format.ROUND_VIEW_LIMIT];
      this.heldUntil = words[format.ROUND_VIEW_HELD_UNTIL];
      this.spare = words[format.ROUND_SPARE];
      this.lanesFull = ints[format.ROUND_FULL] !== 0;
      this.#carryOut(go, ints[format.ROUND_COUNT]);
      if (this.adapts && this.#began > 0) this.#spent = performance.now() - now;
      owner.afterRound();
    } while (next === format.NEXT_NOW);

    this.#setBusy(owner.hasWork);
    // Queued after the round, so that the ends of its instant tasks share the next crossing.
    if (this.#stale || next === format.NEXT_SOON) return void resolved.then(this.#flushSoon);
    this.ready();
    const alarmAt = Math.min(wakeAt, owner.rest());
    if (alarmAt !== Infinity) this.#alarm ??= new Alarm(this);
    this.#alarm?.set(alarmAt, wakeAt !== Infinity && next !== format.NEXT_TIDY);
  }

  #attach() {
    const go = connect();
    if (go instanceof Instance) {
      this.#handle = go.open(this);
      this.#go = go;
      return go;
    }
    go.then(this.#flushSoon, (error) => {
      this.#owner.failToLoad(error);
      // Or failing the tasks would itself ask for another try.
      this.ready();
      if (this.#owner.hasWork) this.wake();
    });
    return undefined;
  }

  /**
   * @param {Instance} go
   * @param {number} call
   * @param {number} now
   */
  #send(go, call, now) {
    if (this.full.length > 0) {
      for (const batch of this.full) this.#cross(go, format.CALL_APPLY, batch, now);
      this.full = [];
    }
    const lived = this.#cross(go, call, this, now);
    this.count = this.length = 0;
    return lived;
  }

  /**
   * @param {Instance} go
   * @param {number} call
   * @param {Batch} batch
   * @param {number} now
   */
  #cross(go, call, { heads, count, values, length }, now) {
    const { words, ints } = go;
    for (let i = 0; i < count; i++) ints[format.HEADS + i] = heads[i];
    for (let i = 0; i < length; i++) words[format.VALUES + i] = values[i];
    ints[format.HEADER_COUNT] = count;
    ints[format.HEADER_BEGAN] = this.#began;
    words[format.HEADER_SPENT] = this.#spent;
    this.#began = this.#spent = 0;
    words[format.HEADER_NOW] = now;
    return go.cross(this.#handle, call);
  }

  /**
   * @param {Instance} go
   * @param {number} count
   */
  #carryOut(go, count) {
    const owner = this.#owner;
    for (let i = 0; i < count; i++) {
      // User code runs between commands, and can make Go's memory grow.
      const { ints } = go;
      const at = format.ROUND_COMMANDS + i * format.COMMAND_STRIDE;
      const kind = ints[at + format.COMMAND_KIND];
      const slot = ints[at + format.COMMAND_SLOT];
      if (kind !== format.COMMAND_START && kind !== format.COMMAND_RESUME) {
        owner.obey(kind, slot);
      } else if (!this.interrupted) {
        this.#began++;
        const lane = ints[at + format.COMMAND_LANE];
        if (kind === format.COMMAND_RESUME) owner.resume(slot, lane);
        else owner.start(slot, lane, ints[at + format.COMMAND_ATTEMPT], ints[at + format.COMMAND_MAY_RETRY] !== 0);
      }
    }
  }

  /** @param {Instance} go */
  #lose(go) {
    this.#owner.crash(/** @type {Error} */ (go.crash));
    this.#alarm?.cancel();
    this.#setBusy(false);
    this.ready();
  }

  /** @param {boolean} busy */
  #setBusy(busy) {
    if (busy !== this.#busy) setBusy(this.#owner, busy);
    this.#busy = busy;
  }
}
