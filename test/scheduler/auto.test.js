import assert from 'node:assert/strict';
import { OverloadError, Scheduler } from 'golanes';
import { Service } from '../../simulation/service.js';
import { now, sleep } from '../support/clock.js';
import { inEveryWay, Probe, raise, range, timed } from '../support/tasks.js';

const LATENCY = 100;

/** Returns a task's function that calls a service with so many workers. */
function caller(workers) {
  const service = new Service({ workers, latency: LATENCY });
  return () => service.call();
}

const limitOf = (scheduler) => scheduler.stats().concurrency;
const assertBetween = (value, least, most) =>
  assert.ok(least <= value && value <= most, `${value} is not from ${least} to ${most}`);

/** The share of a service's capacity that a job has used, if it began at 0 and ends now. */
const used = (tasks, workers) => (tasks * LATENCY) / workers / now();

inEveryWay("'auto' fills a service without flooding it", async (run) => {
  const scheduler = new Scheduler('auto');
  await run(scheduler, range(4000), caller(40));
  assertBetween(used(4000, 40), 0.8, 1);
  assertBetween(limitOf(scheduler), 30, 60);
  assert.equal(scheduler.concurrency, 'auto');
});

for (const [tasks, speed] of [
  [50, 1],
  [200, 1.8],
  [1000, 4],
]) {
  timed(`a job of ${tasks} tasks is at least ${speed} times as fast as at a fixed 20`, async () => {
    await new Scheduler(20).each(range(tasks), caller(1000));
    const fixed = now();
    await new Scheduler('auto').each(range(tasks), caller(1000));
    assertBetween(now() - fixed, 0, fixed / speed);
  });
}

timed('tasks that block the event loop as they start are not opened up', async () => {
  const scheduler = new Scheduler('auto');
  let most = 0;
  await scheduler.each(range(40), () => {
    most = Math.max(most, limitOf(scheduler));
    setTimeout.clock.tick(LATENCY / 5);
    return sleep(LATENCY);
  });
  assertBetween(most, 8, 12);
});

timed('a narrow service is kept inside its timeout', async () => {
  await new Scheduler({ concurrency: 'auto', timeout: 4 * LATENCY }).each(range(1200), caller(4));
  assertBetween(used(1200, 4), 0.9, 1);
});

timed('timeouts bring the limit down', async () => {
  const scheduler = new Scheduler({ concurrency: 40, timeout: 3 * LATENCY });
  scheduler.concurrency = 'auto';
  const late = [];
  await scheduler.each(range(1000), caller(4), { onError: (_error, item) => late.push(item) });
  assertBetween(late.at(-1), 1, 300);
  assertBetween(limitOf(scheduler), 2, 8);
});

timed('an OverloadError marks the ceiling, and under 1% of tasks meet it', async () => {
  const probe = new Probe();
  let refused = 0;
  const call = (item) => {
    if (probe.running < 12) return probe.work(item, LATENCY);
    refused++;
    throw new OverloadError();
  };
  await new Scheduler({ concurrency: 'auto', retry: 5 }).each(range(3600), call);
  assertBetween(refused, 1, 35);
  assertBetween(used(3600, 12), 0.9, 1);
});

timed('other errors leave the limit alone', async () => {
  const call = caller(40);
  const scheduler = new Scheduler('auto');
  const sometimesFail = async (item) => {
    await call();
    if (item % 5 === 0) throw new Error('not found');
  };
  await scheduler.each(range(4000), sometimesFail, { onError() {} });
  assertBetween(used(4000, 40), 0.8, 1);
});

timed('the limit stays from min to max', async () => {
  const scheduler = new Scheduler({ concurrency: { min: 5, max: 9 } });
  const limits = new Set([limitOf(scheduler)]);
  scheduler.on('taskStart', () => limits.add(limitOf(scheduler)));
  await scheduler.each(range(300), () => sleep(LATENCY));
  await scheduler.each(range(100), () => sleep(1).then(() => Promise.reject(new OverloadError())), { onError() {} });
  assert.deepEqual([Math.min(...limits), Math.max(...limits), limitOf(scheduler)], [5, 9, 5]);
});

for (const [name, options] of Object.entries({
  'a rate': { rate: { limit: 1, interval: LATENCY / 5 } },
  "a key's concurrency": { perKey: { concurrency: 5 } },
})) {
  timed(`the limit grows no further than ${name} needs`, async () => {
    const scheduler = new Scheduler({ concurrency: 'auto', ...options });
    await scheduler.each(range(1000), () => sleep(LATENCY), { key: 'host' });
    assertBetween(limitOf(scheduler), 5, 16);
    assertBetween(used(1000, 5), 0.95, 1);
  });
}

timed('the limit does not grow for a caller who awaits each task', async () => {
  const scheduler = new Scheduler('auto');
  for (const _ of range(200)) await scheduler.add(() => sleep(LATENCY));
  assert.equal(limitOf(scheduler), 8);
});

timed('the next job starts from the limit that the last one found', async () => {
  const scheduler = new Scheduler('auto');
  const call = caller(40);
  await scheduler.each(range(2000), call);
  await sleep(60_000);
  const probe = new Probe();
  await scheduler.each(range(30), (item) => probe.work(item, LATENCY));
  assert.equal(probe.peak, 30);
});

timed('an assignment switches between a fixed limit and one that adapts', async () => {
  const scheduler = new Scheduler(2);
  const job = scheduler.each(range(3000), caller(40));
  await sleep(10 * LATENCY);
  scheduler.concurrency = 'auto';
  assert.equal(limitOf(scheduler), 2);
  await sleep(40 * LATENCY);
  assertBetween(limitOf(scheduler), 30, 60);
  scheduler.concurrency = 10;
  await sleep(20 * LATENCY);
  assert.deepEqual([limitOf(scheduler), scheduler.stats().running], [10, 10]);
  await job;
});

timed('tasks that take no time all finish', async () => {
  const items = range(5000);
  assert.deepEqual(await new Scheduler('auto').map(items, (item) => item), items);
});

timed('tasks that wait for their subtasks do not deadlock', async () => {
  const scheduler = new Scheduler('auto');
  const call = caller(20);
  await scheduler.each(range(300), (_item, _index, task) => task.suspend(scheduler.each(range(10), call)));
  assertBetween(used(3000, 20), 0.75, 1);
});

/** Runs so many calls under 'auto' with three retries and no other code, and returns how many failed. */
async function failuresOf(calls, call, options) {
  let failed = 0;
  const scheduler = new Scheduler({ concurrency: 'auto', retry: 3, ...options });
  await scheduler.each(range(calls), (item, _index, task) => call(task.signal, item), { onError: () => failed++ });
  return failed;
}

const QUOTAS = {
  'a token bucket': { limit: 50, interval: 1000, burst: 50 },
  'a bucket of under one call at a time': { limit: 2, interval: 1000, burst: 5 },
  'a quota of each minute': { limit: 400, interval: 60_000 },
};

for (const [name, quota] of Object.entries(QUOTAS)) {
  for (const retryAfter of [true, false]) {
    timed(`plain 429s keep it to ${name}, ${retryAfter ? 'with' : 'without'} Retry-After`, async () => {
      const service = new Service({ workers: 1000, latency: LATENCY, quota, retryAfter });
      const calls = quota.burst ? 30 * quota.burst : 4 * quota.limit;
      assertBetween(await failuresOf(calls, (signal) => service.call(signal)), 0, calls / 100);
      assertBetween(now(), 0, ((calls / quota.limit) * quota.interval) / 0.85);
    });
  }
}

timed('plain 503s keep it to what a service accepts', async () => {
  const service = new Service({ workers: 30, latency: LATENCY, backlog: 0 });
  assert.equal(await failuresOf(3000, (signal) => service.call(signal)), 0);
  assertBetween(used(3000, 30), 0.85, 1);
  assertBetween(service.counts.refused, 1, 60);
});

timed('so do dropped connections', async () => {
  const service = new Service({ workers: 30, latency: LATENCY, backlog: 5 });
  const reset = () => raise(Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' }));
  assert.equal(await failuresOf(3000, (signal) => service.call(signal).catch(reset)), 0);
  assertBetween(used(3000, 30), 0.85, 1);
});

for (const [name, options] of Object.entries({
  503: { workers: 30, backlog: 0 },
  429: { workers: 1000, quota: QUOTAS['a token bucket'], retryAfter: false },
})) {
  timed(`few calls meet a ${name} that is returned, and so not retried`, async () => {
    const service = new Service({ latency: LATENCY, ...options });
    await failuresOf(
      3000,
      () => new Promise((resolve) => service.request((init) => resolve(new Response(null, init)))),
    );
    assertBetween(service.counts.refused, 1, 300);
  });
}

for (const outage of ['refuse', 'hang']) {
  timed(`an outage (${outage}) loses next to no task, and full speed is back 10 s after it`, async () => {
    const service = new Service({ workers: 10, latency: LATENCY });
    const job = failuresOf(2500, (signal) => service.call(signal), { timeout: 3000 });
    await sleep(5000);
    service.outage = outage;
    await sleep(30_000);
    service.outage = undefined;
    await sleep(10_000);
    const before = service.counts.served;
    await sleep(2000);
    assertBetween(service.counts.served - before, 170, 210);
    assertBetween(await job, 0, 2);
  });
}

timed('a job against a dead service spaces its attempts for two minutes, and then ends', async () => {
  const service = new Service({ workers: 10, latency: LATENCY });
  service.outage = 'refuse';
  const job = failuresOf(500, (signal) => service.call(signal));
  await sleep(60_000);
  const before = service.counts.refused;
  await sleep(56_000);
  assertBetween(service.counts.refused - before, 13, 15);
  assert.equal(await job, 500);
  assertBetween(now(), 120_000, 135_000);
});

timed("a crawler's dead hosts do not hold it up, even in runs", async () => {
  const service = new Service({ workers: 50, latency: LATENCY });
  const dead = (item) => item % 20 === 7 || item % 1000 >= 940;
  const refuse = () => raise(Object.assign(new Error('connect ECONNREFUSED'), { code: 'ECONNREFUSED' }));
  const failed = await failuresOf(4500, (signal, item) => (dead(item) ? sleep(10).then(refuse) : service.call(signal)));
  assert.equal(failed, range(4500).filter(dead).length);
  assertBetween(used(4500 - failed, 50), 0.75, 1);
});

for (const concurrency of [200, 'auto']) {
  timed(`each key finds its own limit, and leaves a scheduler's limit of ${concurrency} alone`, async () => {
    const hosts = {
      wide: new Service({ workers: 40, latency: LATENCY }),
      narrow: new Service({ workers: 3, latency: LATENCY, backlog: 0 }),
      down: Object.assign(new Service({ workers: 3, latency: LATENCY }), { outage: 'refuse' }),
    };
    const scheduler = new Scheduler({ concurrency, perKey: { concurrency: 'auto' }, retry: 3 });
    const visit = (key, calls) => scheduler.each(range(calls), () => hosts[key].call(), { key });
    const down = assert.rejects(visit('down', 100), { name: 'AbortError' });
    const limits = sleep(4000).then(() => Object.keys(hosts).map((key) => scheduler.stats(key).concurrency));
    await Promise.all([visit('wide', 3000), visit('narrow', 200)]);
    assertBetween(used(3000, 40), 0.8, 1);
    const [wide, ...others] = await limits;
    assertBetween(wide, 30, 60);
    assertBetween(Math.max(...others), 1, 6);
    await Promise.all([scheduler.close(), down]);
  });
}

timed('four schedulers share a service without flooding it', async () => {
  const call = caller(32);
  const schedulers = range(4).map(() => new Scheduler('auto'));
  for (const scheduler of schedulers) scheduler.each(range(1e4), call).catch(() => {});
  await sleep(200 * LATENCY);
  const stats = schedulers.map((scheduler) => scheduler.stats());
  const done = stats.map((each) => each.done);
  assertBetween(Math.min(...done) / Math.max(...done), 0.4, 1);
  assertBetween(
    stats.reduce((sum, each) => sum + each.running, 0),
    1,
    3 * 32,
  );
  await Promise.all(schedulers.map((scheduler) => scheduler.close()));
});
