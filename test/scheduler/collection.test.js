import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { Scheduler } from 'golanes';
import { never, now, sleep } from '../support/clock.js';
import { inEveryCollection, outcome, Probe, raise, range, Source, timed } from '../support/tasks.js';

const failure = new Error('the first');

inEveryCollection('the function gets each item, its index and a task, from any kind of source', async (run, _, way) => {
  async function* slowly() {
    for (const letter of 'abc') yield await sleep(10, letter);
  }
  for (const items of [[...'abc'], 'abc', new Set('abc'), [...'abc'].values(), slowly(), Readable.from([...'abc'])]) {
    const calls = [];
    const results = await run(new Scheduler(), items, (item, index, task) => {
      calls.push([item, index, task.id]);
      return sleep(50 - index * 20, item.toUpperCase());
    });
    assert.deepEqual(
      calls,
      range(3).map((i) => ['abc'[i], i, i]),
    );
    assert.deepEqual(results, way === 'each' ? undefined : [...'ABC']);
  }
});

inEveryCollection('an empty source ends at once, even while paused', async (run, _, way) => {
  const scheduler = new Scheduler();
  scheduler.pause();
  for (const items of [[], new Source(0).async]) {
    assert.deepEqual(await run(scheduler, items, assert.fail), way === 'each' ? undefined : []);
  }
});

inEveryCollection("collections and single tasks share the scheduler's limits", async (run) => {
  const scheduler = new Scheduler(4);
  const probe = new Probe();
  const work = () => probe.work('any', 10);
  await Promise.all([run(scheduler, range(10), work), run(scheduler, new Source(9).async, work), scheduler.add(work)]);
  assert.deepEqual([probe.peak, now()], [4, 50]);
});

inEveryCollection('no item is taken while readAhead wait for their first start', async (run) => {
  for (const [concurrency, options, ahead] of [
    [5, {}, 5],
    [5, { readAhead: 1 }, 1],
    [5, { readAhead: 40 }, 40],
    [5, { key: 'fixed' }, 5],
    [5, { key: (i) => i }, 1024],
    [1100, {}, 1024],
  ]) {
    for (const kind of ['sync', 'async']) {
      const scheduler = new Scheduler(concurrency);
      const source = new Source();
      const done = outcome(run(scheduler, source[kind], () => sleep(10), options));
      scheduler.pause();
      await sleep(1);
      assert.equal(source.taken, ahead);
      if (concurrency === 5) {
        scheduler.resume();
        await sleep(1);
        assert.equal(source.taken, concurrency + ahead);
      }
      scheduler.clear();
      await done;
    }
  }
});

inEveryCollection('no item is taken while 1,024 wait to retry', async (run) => {
  const scheduler = new Scheduler({ concurrency: 1, retry: { retries: 1, delay: 10_000 } });
  const source = new Source();
  const done = outcome(run(scheduler, source.sync, () => raise(failure)));
  await sleep(1000);
  assert.ok(source.taken >= 1024 && source.taken <= 1026, `took ${source.taken}`);
  scheduler.clear();
  await done;
});

inEveryCollection('name, priority, weight, key and cost may be functions of the item', async (run) => {
  const scheduler = new Scheduler({ rate: { limit: 10, interval: 100, counts: 'cost' } });
  const same = (n) => n;
  await run(scheduler, [2, 3, 9], () => sleep(1), {
    name: String,
    priority: same,
    weight: same,
    key: same,
    cost: same,
  });
  assert.deepEqual(
    scheduler.timeline().map(({ name, key, startedAt }) => [name, key, startedAt]),
    [
      ['9', 9, 0],
      ['3', 3, 100],
      ['2', 2, 101],
    ],
  );
});

inEveryCollection("an option's function that throws, or gives a bad value, fails that item", async (run) => {
  const scheduler = new Scheduler();
  const weight = (i) => [() => 1, () => raise(failure), () => 0, () => 1][i]();
  await assert.rejects(run(scheduler, range(4), Number, { weight }), failure);
  const heard = [];
  const ran = [];
  await run(scheduler, range(4), (i) => ran.push(i), { weight, onError: ({ name }, i) => heard.push([name, i]) });
  assert.deepEqual(heard.flat(), ['Error', 1, 'RangeError', 2]);
  assert.deepEqual(ran, [0, 3]);
});

inEveryCollection("what onError returns is the failed item's result, and the rest go on", async (run, _, way) => {
  const scheduler = new Scheduler({ timeout: 10, retry: 1 });
  const items = [() => 'fine', () => raise(failure), () => sleep(20), () => 'fine too'];
  const heard = [];
  const onError = (error, item) => {
    heard.push(items.indexOf(item));
    return sleep(500, error.name);
  };
  const results = await run(scheduler, items, (fn) => fn(), { onError });
  assert.deepEqual(results, way === 'each' ? undefined : ['fine', 'Error', 'TimeoutError', 'fine too']);
  assert.deepEqual(heard.sort(), [1, 2]);
  assert.ok(now() > 500);
});

inEveryCollection('an error from onError fails the collection', async (run) => {
  for (const onError of [() => raise(new URIError()), () => Promise.reject(new URIError())]) {
    const source = new Source();
    await assert.rejects(
      run(new Scheduler(), source.sync, () => raise(failure), { onError }),
      URIError,
    );
    assert.equal(source.closed, 1);
  }
});

const stops = {
  'a failure': () => raise(failure),
  'an abort': (_, controller) => controller.abort(failure),
  'clear()': (scheduler) => scheduler.clear(),
  'close()': (scheduler) => void scheduler.close(),
};

for (const [name, stop] of Object.entries(stops)) {
  inEveryCollection(`${name} closes the source and aborts the other items, which end first`, async (run) => {
    for (const kind of ['sync', 'async']) {
      const scheduler = new Scheduler(3);
      const controller = new AbortController();
      const source = new Source(100);
      const began = now();
      const siblings = [];
      const work = async (i, _, { signal }) => {
        if (i === 2) return sleep(10).then(() => stop(scheduler, controller));
        await sleep(30);
        siblings.push([i, signal.aborted]);
        throw new Error('a later one');
      };
      // It does not see aborts or clears.
      const onError = name === 'a failure' ? undefined : assert.fail;
      const { error, at } = await outcome(run(scheduler, source[kind], work, { signal: controller.signal, onError }));
      assert.ok(name.endsWith('()') ? error.name === 'AbortError' : error === failure);
      assert.deepEqual(siblings.flat(), [0, true, 1, true]);
      assert.deepEqual([at - began, source.taken, source.closed], [30, 6, 1]);
      assert.deepEqual([scheduler.stats().running, scheduler.stats().queued, scheduler.timeline().length], [0, 0, 3]);
    }
  });

  inEveryCollection(`${name} does not wait for a source that is blocked`, async (run) => {
    const scheduler = new Scheduler();
    const controller = new AbortController();
    async function* blocks() {
      yield 0;
      await never();
    }
    const work = () => sleep(10).then(() => stop(scheduler, controller));
    const { error, at } = await outcome(run(scheduler, blocks(), work, { signal: controller.signal }));
    assert.deepEqual([error instanceof Error, at], [true, 10]);
  });

  inEveryCollection(`${name} from inside the source stops the collection, and the source cleans up`, async (run) => {
    const scheduler = new Scheduler(1);
    const controller = new AbortController();
    let cleaned = 0;
    function* items() {
      try {
        yield* range(3);
        stop(scheduler, controller);
        yield* range(3);
      } finally {
        cleaned++;
      }
    }
    const { error } = await outcome(run(scheduler, items(), () => sleep(10), { signal: controller.signal }));
    assert.deepEqual([error instanceof Error, cleaned, now(), scheduler.timeline().length], [true, 1, 30, 3]);
  });
}

inEveryCollection('a failing collection disturbs no other work on its scheduler', async (run) => {
  const scheduler = new Scheduler(2);
  const others = Promise.all([scheduler.map(range(5), (i) => sleep(10, i)), scheduler.add(() => sleep(50, 'single'))]);
  await assert.rejects(
    run(scheduler, range(5), () => raise(failure)),
    failure,
  );
  assert.deepEqual(await others, [range(5), 'single']);
});

inEveryCollection('clear() stops a collection that has no queued item, but waits for its source', async (run) => {
  const scheduler = new Scheduler();
  const done = outcome(run(scheduler, new Readable({ objectMode: true, read() {} }), assert.fail));
  await sleep(10);
  assert.equal(scheduler.clear(), 0);
  assert.equal((await done).error.name, 'AbortError');
});

inEveryCollection("a source's error fails the collection, past onError", async (run) => {
  async function* rejects() {
    yield 0;
    throw await sleep(1, failure);
  }
  const broken = [rejects(), { [Symbol.iterator]: () => raise(failure) }];
  for (const items of broken) {
    await assert.rejects(
      run(new Scheduler(), items, () => sleep(10), { onError() {} }),
      failure,
    );
  }
  await assert.rejects(run(new Scheduler(), { [Symbol.asyncIterator]: () => ({ next() {} }) }, Number), TypeError);
});

inEveryCollection(
  'a source has finished cleaning up before the rejection, and its error is not the first',
  async (run) => {
    const items = {
      [Symbol.asyncIterator]: () => ({
        next: async () => ({ value: 0 }),
        return: () => sleep(50).then(() => raise(new Error('while closing'))),
      }),
    };
    const done = run(new Scheduler(), items, () => sleep(10).then(() => raise(failure)));
    assert.deepEqual(await outcome(done), { error: failure, at: 60 });
  },
);

inEveryCollection('a source that ends is not closed, and its last items finish', async (run) => {
  const source = new Source(7);
  const scheduler = new Scheduler();
  await run(scheduler, source.async, () => sleep(10));
  assert.deepEqual([source.closed, scheduler.stats().done, now()], [0, 7, 30]);
});

timed('map gives a dense array in input order, however late the first result is', async () => {
  const results = await new Scheduler(2).map(range(3000), (i) => (i === 0 ? sleep(10, i) : i));
  assert.deepEqual(results, range(3000));
});

test('map has one result for each item taken, though the array shrinks or grows on the way', async () => {
  const [shrinking, growing] = [range(50), range(3)];
  const cut = (item) => {
    shrinking.length = 5;
    return item;
  };
  assert.deepEqual(await new Scheduler(1).map(shrinking, cut), range(5));
  const extend = (item) => (item === 0 ? growing.push(3, 4) - 5 : item);
  assert.deepEqual(await new Scheduler(1).map(growing, extend), range(5));
});

test('with no limit on concurrency, an endless source still lets its tasks end', async () => {
  const source = new Source();
  const done = new Scheduler(Infinity).each(source.sync, (i) => i === 5000 && raise(failure));
  await assert.rejects(done, failure);
  assert.ok(source.taken < 20_000, `took ${source.taken}`);
});
