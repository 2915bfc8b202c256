import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { figure, printHead, printRow } from '../harness.js';

const client = fileURLToPath(new URL('client.js', import.meta.url));
const count = (value) => value.toLocaleString('en');

/** Prints a table of the ways to make `job.calls` calls. `samples` has the smaller numbers of calls for some of them. */
export function compareCalls(job, samples, limits) {
  const run = (limit, calls = job.calls) =>
    JSON.parse(execFileSync(process.execPath, [client, JSON.stringify({ ...job, limit, calls })]));

  const sweep = limits.map((limit) => run(limit, samples.sweep));
  const { limit: best } = sweep.reduce((a, b) => (b.rate > a.rate ? b : a));
  const results = {
    'One at a time': run(1, samples.serial),
    'All at once': run('none', samples.unbounded),
    'p-limit at 20': run(20),
    [`p-limit at ${best}, the best of ${limits.join(', ')}`]: run(best),
    "golanes, 'auto'": run('auto'),
  };

  const auto = Object.values(results).at(-1);
  console.log(`${job.workers} workers, ${job.latency} ms a call, a timeout of ${job.timeout} ms\n`);
  printHead('Limit', 'Calls', 'Seconds', 'Failed', 'Mean latency, ms', 'Successes a second', "'auto' over this");
  for (const [name, { calls, seconds, failed, latency, rate }] of Object.entries(results)) {
    const [mean, ratio] = rate > 0 ? [figure(latency), `${(auto.rate / rate).toFixed(2)}x`] : ['none', 'none'];
    printRow(name, count(calls), figure(seconds), count(failed), mean, figure(rate), ratio);
  }
}
