import type { ItemOptions, PerItem, Scheduler, SchedulerOptions, Task, TaskOptions } from '../api.js';

/** A connected client: what `createClient()` of `redis` or `new Redis()` of `ioredis` returns. */
export interface RedisClient {
  duplicate(...args: never[]): unknown;
}

/** One delivery of a stream entry. */
export interface Entry {
  id: string;
  fields: Record<string, string>;
  /** Counts from 1, across all processes. */
  deliveries: number;
}

export type Handler = (entry: Entry, task: Task) => unknown;

export interface EntryTaskOptions extends PerItem<Entry>, Omit<TaskOptions, keyof ItemOptions> {}

export interface ConsumeOptions extends SchedulerOptions {
  stream: string;
  /** Created if missing, from the start of the stream. */
  group: string;
  /** The options of each entry's task. Aborting its `signal` closes the consumer. */
  task?: EntryTaskOptions;
  /** The most entries in progress across all processes of the group. */
  limit?: number;
  /** An entry that failed, or whose consumer died, is delivered again after this long. @default 30_000 */
  claimAfter?: number;
  /** After this many, an entry moves to `deadLetter`. @default 5 */
  maxDeliveries?: number;
  /** @default `${stream}:dead` */
  deadLetter?: string;
  /** Hears failed handlers, with their entry, and Redis errors. By default they are printed. */
  // biome-ignore lint/suspicious/noExplicitAny: a handler can throw anything
  onError?: (error: any, entry?: Entry) => void;
}

export interface Consumer {
  /** Runs the handlers. Closing it closes the consumer, which gives back the entries that had not started. */
  readonly scheduler: Scheduler;
  /** Stops reading, and resolves when the entries already read are handled and acknowledged. */
  close(): Promise<void>;
}

/** Runs `handler` at least once for every entry of a Redis stream. Resolves once it is reading. */
export declare function consume(client: RedisClient, handler: Handler, options: ConsumeOptions): Promise<Consumer>;
