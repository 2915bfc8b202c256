import { QUEUED, RETRYING, RUNNING, STATES, SUSPENDED } from './states.js';

/** @import { KeyStats, Stats } from '../api.js' */
/** @import { Dispatcher } from './dispatcher.js' */

const ifAhead = (time = 0) => (time > 0 && time > performance.now() ? time : undefined);

/** @type {(dispatcher: Dispatcher) => Stats} */
export const readStats = ({ link, table, settings }) => ({
  concurrency: link.limit,
  running: table.running,
  queued: table.waiting,
  suspended: table.suspended,
  abandoned: table.abandoned,
  done: table.done,
  failed: table.failed,
  cancelled: table.cancelled,
  paused: settings.paused,
  heldUntil: ifAhead(link.heldUntil),
});

/** @type {(dispatcher: Dispatcher, key: string | number) => KeyStats} */
export function readKeyStats({ link, settings: { keys } }, key) {
  const handle = keys.find(key);
  const view = handle === undefined ? undefined : link.inspect(handle);
  const count = (/** @type {number} */ state) => (handle === undefined ? 0 : keys.counts[handle * STATES + state]);
  return {
    concurrency: view?.limit ?? keys.initialLimit(handle),
    running: count(RUNNING),
    queued: count(QUEUED) + count(RETRYING),
    suspended: count(SUSPENDED),
    heldUntil: ifAhead(view?.heldUntil),
  };
}
