import { realPerformance, TextDecoder } from '#host';
import { BUFFER_WORDS, CALL_CLOSE, HEADER_SEQUENCE } from '../generated/format.js';
import { Slots } from '../store/slots.js';
import { runtimeImports } from './runtime.js';

/** @typedef {{ wake(): void }} Owner */
/** @typedef {{ mem: WebAssembly.Memory, buffer(): number, cross(handle: number, call: number, sequence: number): void }} Exports */

// Taken now, before fake timers can replace it.
const realNow = realPerformance.now.bind(realPerformance);

/** One running Go program, which serves every scheduler. */
export class Instance {
  /** @type {Error | undefined} Set once Go has died. */
  crash;
  /** The buffer that both sides use. Do not keep it across a crossing: a view empties when Go's memory grows. */
  words = new Float64Array(0);
  /** The same buffer, as halves of words. */
  ints = new Int32Array(0);
  #exports = /** @type {Exports} */ ({});
  #address = 0;
  #sequence = 0;
  #printed = '';
  #madeAt = realNow();
  /** @type {Slots<WeakRef<Owner>>} */
  #handles = new Slots();
  #dropped = new FinalizationRegistry((/** @type {number} */ handle) => this.#close(handle));
  #onCrash;
  imports = runtimeImports({
    memory: () => this.#exports.mem.buffer,
    now: () => realNow() - this.#madeAt,
    print: (bytes) => {
      this.#printed += new TextDecoder().decode(bytes);
    },
  });

  /** @param {() => void} onCrash */
  constructor(onCrash) {
    this.#onCrash = onCrash;
  }

  /** @param {WebAssembly.Instance} wasm Made with `imports`. Go was booted when the module was built. */
  attach(wasm) {
    this.#exports = /** @type {Exports} */ (wasm.exports);
    // A pointer past 2 GiB comes back negative.
    this.#address = this.#exports.buffer() >>> 0;
    this.#view();
    return this;
  }

  #view() {
    this.words = new Float64Array(this.#exports.mem.buffer, this.#address, BUFFER_WORDS);
    this.ints = new Int32Array(this.words.buffer, this.#address, 2 * BUFFER_WORDS);
  }

  /**
   * Returns the handle of a new scheduler, which Go forgets when `owner` is collected.
   * @param {Owner} owner
   */
  open(owner) {
    const handle = this.#handles.put(new WeakRef(owner));
    this.#dropped.register(owner, handle);
    return handle;
  }

  /**
   * Calls Go, and returns whether it lived. The stack must have room.
   * @param {number} handle
   * @param {number} call
   */
  cross(handle, call) {
    if (this.crash !== undefined) return false;
    this.#sequence = (this.#sequence & 0xffffff) + 1;
    let cause;
    try {
      this.#exports.cross(handle, call, this.#sequence);
      if (this.words.length === 0) this.#view();
      if (this.words[HEADER_SEQUENCE] === this.#sequence) return true;
    } catch (error) {
      cause = error;
    }
    const lastWords = this.#printed.split('\n', 1)[0] || cause || 'it gave no answer';
    this.crash = new Error(`golanes' Go runtime died (${lastWords}). Make a new Scheduler to go on.`, { cause });
    this.#onCrash();
    // Each finds the crash for itself, in a microtask of its own.
    for (const owner of this.#handles.all()) owner.deref()?.wake();
    return false;
  }

  /** @param {number} handle */
  #close(handle) {
    this.cross(handle, CALL_CLOSE);
    this.#handles.free(handle);
  }
}
