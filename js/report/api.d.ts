import type { AttemptRecord } from '../api.js';

/** Text with a line for each lane: the ids that ran on it, in order. */
export declare function table(timeline: readonly AttemptRecord[]): string;

/**
 * A standalone chart, for light and dark pages: a row for each lane, and a bar for each attempt, coloured by outcome.
 * Time counts from the first start. An attempt that is still running reaches the right edge.
 */
export declare function svg(timeline: readonly AttemptRecord[]): string;
