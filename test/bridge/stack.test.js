import assert from 'node:assert/strict';
import { test } from 'node:test';
import { init, Scheduler } from 'golanes';
import { resultOf } from '../support/child.js';
import { sleep, turn } from '../support/clock.js';
import { spyOnGo } from '../support/spy.js';

/**
 * Makes one kind of call at every depth, from a full stack upwards, each on a busy scheduler of its own. A call may throw
 * the engine's error, but then it must have added nothing, and either way every task must settle.
 */
async function callAtEveryDepth(name) {
  const unexpected = [];
  process.on('unhandledRejection', (error) => unexpected.push(error));
  const overflowed = (error) => error instanceof RangeError && /call stack/.test(error.message);
  const halfOfTheRoom = Array(4096).fill(0);
  spyOnGo().around = (cross) => {
    let roomy = false;
    try {
      roomy = Reflect.apply(Boolean, undefined, halfOfTheRoom) === false;
    } finally {
      if (!roomy) unexpected[unexpected.length] = 'Go was called with little stack';
    }
    cross();
  };
  const rate = { limit: 1000, interval: 1 };

  function* twoItems() {
    yield* 'ab';
  }
  const options = (w) => ({ key: 'k', priority: 1, signal: w.controller.signal });
  const calls = {
    add: (w) => w.scheduler.add(w.count),
    'add with options': (w) => w.scheduler.add(w.count, options(w)),
    submit: (w) => w.scheduler.submit(w.count, options(w)),
    map: (w) => w.scheduler.map(twoItems(), w.count, options(w)),
    each: (w) => w.scheduler.each('ab', w.count, { key: String, onError: (error) => unexpected.push(error) }),
    'a first read': (w) => w.unread.next(),
    'a later read': (w) => w.stream.next(),
    'a break': (w) => w.stream.return(),
    suspend: (w) => w.task.suspend(w.gate),
    abort: (w) => w.running.abort('stop'),
    clear: (w) => w.scheduler.clear(),
    close: (w) => w.scheduler.close({ abort: true }),
    pause: (w) => w.scheduler.pause(),
    idle: (w) => w.scheduler.idle(),
    settings: (w) => Object.assign(w.scheduler, { concurrency: 2, rate: [rate, rate], perKey: { rate } }),
    timeline: (w) => [w.scheduler.lanes(), w.scheduler.stats()],
  };

  /** A scheduler with a running task, a running collection, queued tasks and a stream that has results ready. */
  async function world() {
    const scheduler = new Scheduler(2);
    const w = { scheduler, ran: 0, controller: new AbortController(), running: new AbortController() };
    w.count = () => void w.ran++;
    w.gate = new Promise((resolve) => Object.assign(w, { open: resolve }));
    w.unread = scheduler.stream([0, 1], Number);
    w.stream = scheduler.stream([0, 1, 2, 3, 4, 5, 6, 7, 8], Number);
    await w.stream.next();
    await scheduler.idle();
    const { signal } = w.running;
    w.others = Promise.allSettled([
      scheduler.add((task) => Object.assign(w, { task }).gate, { signal }),
      scheduler.map('abcde', () => w.gate, { signal }),
      scheduler.add(() => {}, { signal }),
    ]);
    while (w.task === undefined) await turn();
    return w;
  }

  const call = calls[name];
  const worlds = await Promise.all(Array.from({ length: 260 }, world));
  const [first, ...rest] = worlds;
  first.result = call(first);
  let next = 0;
  // With no room at all, Node's own abort() fails before it reaches any listener.
  let skip = name === 'abort' ? 50 : 0;
  let sinceSuccess = 0;
  const dive = () => {
    try {
      dive();
    } catch {}
    if (next === rest.length || skip-- > 0) return;
    const w = rest[next++];
    try {
      w.result = call(w);
      w.threw = false;
      sinceSuccess++;
    } catch (error) {
      w.threw = error;
    }
    // Single frames near the brim, where most calls are decided; then strides, to reach those that ask for much room.
    skip = next < 100 || sinceSuccess > 200 ? 0 : 5;
  };
  dive();

  const readRest = async (stream) => {
    const values = [];
    for await (const value of stream) values.push(value);
    return values;
  };
  await Promise.all(
    worlds.map(async (w, depth) => {
      const at = `${name} at depth ${depth}`;
      assert.ok(!w.threw || overflowed(w.threw), `${at}: ${w.threw?.stack}`);
      const pending = Promise.allSettled([w.result]);
      await turn();
      const idle = w.scheduler.idle();
      w.scheduler.resume();
      w.open();
      const [[result], others] = await Promise.all([pending, w.others, idle]);
      const refused = Boolean(w.threw) || overflowed(result.reason);
      assert.ok(refused || result.status === 'fulfilled', `${at}: ${result.reason?.stack}`);
      await w.scheduler.idle();
      const tasks = { add: 1, 'add with options': 1, submit: 1, map: 2, each: 2 }[name] ?? 0;
      assert.equal(w.ran, refused ? 0 : tasks, at);
      if (name.endsWith('read')) {
        const all = name === 'a first read' ? [0, 1] : [1, 2, 3, 4, 5, 6, 7, 8];
        const values = await readRest(name === 'a first read' ? w.unread : w.stream);
        assert.deepEqual(refused ? values : [result.value.value, ...values], all, at);
      }
      if (name === 'close' && !refused)
        assert.ok(
          others.every(({ reason }) => reason.name === 'AbortError'),
          at,
        );
      if (name !== 'close') assert.equal(await w.scheduler.add(() => 'works'), 'works', at);
      const { queued, running, suspended } = w.scheduler.stats();
      assert.deepEqual([queued, running, suspended], [0, 0, 0], at);
      w.refused = refused;
    }),
  );
  await sleep(1);
  assert.deepEqual(
    unexpected.filter((error) => !overflowed(error)),
    [],
  );
  return { first: rest[0].refused, last: rest.at(-1).refused };
}

const CALLS = [
  ...['add', 'add with options', 'submit', 'map', 'each', 'a first read', 'a later read', 'a break', 'suspend'],
  ...['abort', 'clear', 'close', 'pause', 'idle', 'settings', 'timeline'],
];

for (const name of CALLS) {
  test(`${name} on a nearly full stack leaves the module working, and loses no task`, async () => {
    const refused = await resultOf(callAtEveryDepth, { argument: name });
    assert.deepEqual(refused, { first: name !== 'abort', last: false });
  });
}

/**
 * Repeats calls at the brim of the stack while another thread interrupts this one, as the collector and the compiler do.
 * An interrupt takes stack of its own, so a call can fail where the same one has just passed.
 */
async function callWhileInterrupted() {
  const { once } = await import('node:events');
  const { Worker } = await import('node:worker_threads');
  process.on('unhandledRejection', (error) => assert.match(error.message, /call stack/));
  const TASKS = 2000;
  const scheduler = new Scheduler(TASKS);
  const options = { key: 'k' };
  const running = [];
  let open;
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  for (let i = 0; i < TASKS; i++) scheduler.add((task) => running.push(task) && gate, options);
  while (running.length < TASKS) await turn();
  scheduler.pause();

  async function interrupt() {
    const { Session } = await import('node:inspector');
    const { parentPort, workerData: done } = await import('node:worker_threads');
    const session = new Session();
    session.connectToMainThread();
    parentPort.postMessage('connected');
    for (let i = 0; i < 100_000 && Atomics.wait(done, 0, 0, 0.01) === 'timed-out'; i++)
      session.post('Runtime.getIsolateId');
    session.disconnect();
  }
  const done = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(`(${interrupt})()`, { eval: true, workerData: done, execArgv: [] });
  await once(worker, 'message');

  let suspended = 0;
  let ran = 0;
  const count = () => void ran++;
  const suspend = () => running[suspended].suspend(gate) && suspended++;
  const add = () => scheduler.add(count, options);
  for (const call of [suspend, add]) {
    call();
    let framesLeft = 40;
    const dive = () => {
      try {
        dive();
      } catch {}
      for (let i = framesLeft-- > 0 ? 45 : 0; i > 0; i--) {
        try {
          call();
        } catch {}
      }
    };
    dive();
  }
  Atomics.store(done, 0, 1);
  await once(worker, 'exit');

  const counts = ({ queued, running, suspended }) => ({ queued, running, suspended });
  const before = counts(scheduler.stats());
  assert.deepEqual(counts(scheduler.stats('k')), before);
  scheduler.resume();
  open();
  await scheduler.idle();
  assert.equal(ran, before.queued);
  return [scheduler.stats(), scheduler.stats('k')].map(counts);
}

test('an add or a suspend that overflows is undone, even if no further call has room', async () => {
  const nothing = { queued: 0, running: 0, suspended: 0 };
  assert.deepEqual(await resultOf(callWhileInterrupted, { flags: ['--no-opt'] }), [nothing, nothing]);
});

test('the first use of the package may come on a nearly full stack', async () => {
  const results = await resultOf(async () => {
    process.on('unhandledRejection', (error) => assert.match(error.message, /call stack/));
    const tasks = [];
    const dive = () => {
      try {
        dive();
      } catch {}
      if (tasks.length < 50) tasks.push(init() && new Scheduler().add(() => 'ran'));
    };
    dive();
    return Promise.all(tasks.map((task) => task.catch(({ name }) => name)));
  });
  assert.ok(results.includes('ran') && results.every((result) => ['ran', 'RangeError'].includes(result)), `${results}`);
});
