// How much of a binding rate is used, by the clock that the tasks read.
import { Scheduler } from 'golanes';
import { measure, printRow } from '../harness.js';
import { range } from '../shapes.js';

const used = (limit, interval, windows) => ({
  async golanes() {
    const scheduler = new Scheduler({ concurrency: 10, rate: { limit, interval } });
    const starts = await scheduler.map(range(limit * windows + 1), () => performance.now());
    return (windows * interval) / (starts.at(-1) - starts[0]);
  },
});

await measure(
  { '5 per 100 ms': used(5, 100, 20), '100 per 250 ms': used(100, 250, 8), '10,000 per second': used(10_000, 1000, 2) },
  {
    head: ['Rate', 'Allowed starts used'],
    print: (row, { golanes }) => printRow(row, `${(golanes * 100).toFixed(1)}%`),
  },
);
