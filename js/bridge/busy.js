// The schedulers that have work. Being listed keeps one from being collected, and lets it hear of an exit.
import { beforeExit } from '#host';

/** @import { Dispatcher } from '../dispatcher.js' */

/** @type {Set<Dispatcher>} */
const busy = new Set();
let watchingExit = false;

/**
 * @param {Dispatcher} dispatcher
 * @param {boolean} isBusy
 */
export function setBusy(dispatcher, isBusy) {
  if (isBusy) busy.add(dispatcher);
  else busy.delete(dispatcher);
  if (watchingExit) return;
  watchingExit = true;
  beforeExit(() => {
    for (const stuck of busy) stuck.warnings.exiting(stuck);
  });
}
