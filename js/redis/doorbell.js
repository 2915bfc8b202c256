import { ignore } from '../errors.js';

/** @import { Connection } from './clients.js' */

/** Short enough that a proxy does not take the connection for idle. */
const BLOCK_MS = 5000;
const FIRST_PAUSE_MS = 25;

/**
 * Waits in Redis, on a connection of its own, for a reason to read. It takes no entry itself, so it can be cut off at
 * any moment and lose nothing.
 */
export class Doorbell {
  #source;
  #onRing;
  #onError;
  /** @type {Connection | undefined} */
  #connection;
  #waiting = false;
  #closed = false;
  #pauseMs = FIRST_PAUSE_MS;

  /**
   * @param {Connection} source
   * @param {() => void} onRing
   * @param {(error: unknown) => void} onError
   */
  constructor(source, onRing, onError) {
    this.#source = source;
    this.#onRing = onRing;
    this.#onError = onError;
  }

  async connect() {
    const database = await this.#source.database();
    if (this.#closed) return;
    const connection = this.#source.duplicate();
    /** @type {unknown} ioredis gives the cause only as an event. */
    let cause;
    connection.client.on('error', (/** @type {unknown} */ error) => {
      cause ??= error;
    });
    try {
      await connection.client.connect();
      if (database !== 0) await connection.client.select(database);
    } catch (error) {
      destroy(connection);
      throw cause ?? error;
    }
    if (this.#closed) destroy(connection);
    else this.#connection = connection;
  }

  /**
   * Rings when `key` has an entry after `id`, or sooner. A wait that is under way stands.
   * @param {string} key
   * @param {string} id
   */
  async wait(key, id) {
    if (this.#waiting) return;
    this.#waiting = true;
    try {
      if (!this.#connection?.isOpen()) await this.connect();
      await this.#connection?.awaitEntry(key, id, BLOCK_MS);
      this.#pauseMs = FIRST_PAUSE_MS;
    } catch (error) {
      if (this.#connection === undefined && !this.#source.isOpen()) return;
      if (this.#closed) return;
      this.disconnect();
      this.#onError(error);
      await new Promise((resolve) => setTimeout(resolve, this.#pauseMs).unref());
      this.#pauseMs = Math.min(2 * this.#pauseMs, BLOCK_MS);
    } finally {
      this.#waiting = false;
    }
    this.#onRing();
  }

  /** The next wait connects again. */
  disconnect() {
    if (this.#connection !== undefined) destroy(this.#connection);
    this.#connection = undefined;
  }

  close() {
    this.#closed = true;
    this.disconnect();
  }
}

/** @param {Connection} connection */
function destroy(connection) {
  if (connection.isOpen()) Promise.resolve(connection.destroy()).catch(ignore);
}
