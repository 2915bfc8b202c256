// The states of a task, which only its table changes, and the outcomes of an attempt.
// This file imports nothing, so that the bundler writes each number in where it is used.

// Those before RUNNING are off a lane.
export const QUEUED = 0;
export const RETRYING = 1;
export const SUSPENDED = 2;
export const RUNNING = 3;
/** How many states are counted. */
export const STATES = 4;
/** It is in no table: not yet, or no longer. */
export const OUTSIDE = 4;

export const RUNS = 0;
export const SUCCEEDED = 1;
export const THREW = 2;
export const TIMED_OUT = 3;
export const ABORTED = 4;
export const STEPPED_ASIDE = 5;
/** @type {readonly import('../api.js').Outcome[]} */
export const OUTCOMES = ['running', 'ok', 'error', 'timeout', 'aborted', 'suspended'];
