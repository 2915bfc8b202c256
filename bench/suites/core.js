// Instant tasks on ten lanes, with default options.
import { newQueue } from '@henrygd/queue';
import { mapLimit } from 'async';
import fastq from 'fastq';
import { Scheduler } from 'golanes';
import pLimit from 'p-limit';
import pMap from 'p-map';
import PQueue from 'p-queue';
import { compare, forEach, perTask } from '../harness.js';
import { addTo, instant, inWaves, LANES, oneAtATime, range } from '../shapes.js';

const TASKS = 200_000;

const adders = {
  golanes: () => addTo(new Scheduler(LANES)),
  'p-limit': () => {
    const limit = pLimit(LANES);
    return (fn) => limit(fn);
  },
  'p-queue': () => addTo(new PQueue({ concurrency: LANES })),
  fastq: () => {
    const queue = fastq.promise((fn) => fn(), LANES);
    return (fn) => queue.push(fn);
  },
  '@henrygd/queue': () => addTo(newQueue(LANES)),
};

const mappers = {
  golanes: (items) => new Scheduler(LANES).map(items, instant),
  'p-map': (items) => pMap(items, instant, { concurrency: LANES }),
  'async mapLimit': (items) => mapLimit(items, LANES, instant),
};

const items = range(TASKS);

await compare({
  '`add`, 200,000 at once': forEach(adders, (make) => perTask(TASKS, (tasks) => inWaves(make(), tasks, tasks))),
  '`add`, waves of 1,000': forEach(adders, (make) => perTask(TASKS, (tasks) => inWaves(make(), tasks, 1000))),
  '`await add`, one at a time': forEach(adders, (make) => perTask(TASKS, (tasks) => oneAtATime(make(), tasks))),
  '`map`, 200,000 items': forEach(mappers, (map) => perTask(TASKS, (tasks) => map(items.slice(0, tasks)))),
});
