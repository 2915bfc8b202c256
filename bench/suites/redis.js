// golanes/redis against BullMQ on one Redis server, and the memory that it takes to drain a backlog.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Queue } from 'bullmq';
import Redis from 'ioredis';
import { startRedis } from '../../test/support/redis.js';
import { median } from '../harness.js';

const JOBS = 100_000;
const TURNS = 3;
const BACKLOGS = [100_000, 1_000_000];
const BATCH = 1000;
const DRAIN = fileURLToPath(new URL('../redis/drain.js', import.meta.url));

const server = await startRedis();
const connection = new Redis(server.url, { maxRetriesPerRequest: null });

/** Each queues a batch of jobs, numbered by `numbers`. */
const PRODUCERS = {
  golanes: (name, numbers) => connection.pipeline(numbers.map((n) => ['xadd', name, '*', 'n', n])).exec(),
  async bullmq(name, numbers) {
    const queue = new Queue(name, { connection });
    await queue.addBulk(numbers.map((n) => ({ name: 'job', data: { n }, opts: { removeOnComplete: true } })));
    await queue.close();
  },
};

async function measure(library, jobs) {
  await connection.flushall();
  for (let first = 0; first < jobs; first += BATCH) {
    await PRODUCERS[library](
      'jobs',
      Array.from({ length: BATCH }, (_, i) => first + i),
    );
  }
  const args = ['--expose-gc', DRAIN, library, server.port, 'jobs', jobs];
  return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
}

const medianOf = (runs, figure) => median(runs.map((run) => run[figure]));
const whole = (n) => Math.round(n).toLocaleString('en-US');
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

function printTable(heads, columns, rows) {
  console.log(`| ${heads.join(' | ')} | Ratio |\n|---|--:|--:|--:|`);
  for (const [label, figure, show] of rows) {
    const [first, second] = columns.map((runs) => medianOf(runs, figure));
    console.log(`| ${label} | ${show(first)} | ${show(second)} | ${(first / second).toFixed(2)}x |`);
  }
}

const SPEED = ['Jobs a second', 'perSecond', whole];
const PEAK = ['Peak resident memory', 'peak', megabytes];
const HEAP = ['Live heap at the end', 'heap', megabytes];

const runs = { golanes: [], bullmq: [] };
for (let turn = 0; turn < TURNS; turn++) {
  for (const library of Object.keys(runs)) runs[library].push(await measure(library, JOBS));
}
printTable([`${whole(JOBS)} jobs`, 'golanes', 'BullMQ'], Object.values(runs), [SPEED, PEAK]);

const largestFirst = BACKLOGS.toReversed();
const backlogs = [];
for (const jobs of largestFirst) backlogs.push([await measure('golanes', jobs)]);
console.log();
printTable(['golanes, with a backlog of', ...largestFirst.map(whole)], backlogs, [SPEED, PEAK, HEAP]);

connection.disconnect();
await server.stop();
