import type { AttemptRecord } from '../api.js';

/** Text with a line for each lane: the ids that ran on it, in order. */
export declare function table(timeline: readonly AttemptRecord[]): string;
