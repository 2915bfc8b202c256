import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openDemo, press, readNumber } from './browser.js';

async function standings(page) {
  const read = async (concurrency) => {
    const figure = (name) => readNumber(page.locator(`[data-concurrency="${concurrency}"] [data-${name}]`));
    return { succeeded: await figure('succeeded'), timeouts: await figure('timeouts'), limit: await figure('limit') };
  };
  return { one: await read(1), unbounded: await read(Infinity), fixed: await read(20), auto: await read('auto') };
}

function seedRandom() {
  let state = 1;
  Math.random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

async function race(t, capacity, ms) {
  const page = await openDemo(t, { fakeClock: true, prepare: (page) => page.addInitScript(seedRandom) });
  await page.getByLabel('Capacity').fill(`${capacity}`);
  await press(page, 'Start the race');
  await page.clock.runFor(ms);
  return page;
}

test('on a wide service, auto raises its limit past a fixed 20 and wins', async (t) => {
  const page = await race(t, 80, 2000);
  await press(page, 'Stop the race');
  const final = await standings(page);
  const { one, unbounded, fixed, auto } = final;
  assert.deepEqual([one.limit, one.timeouts, fixed.limit, fixed.timeouts], [1, 0, 20, 0]);
  assert.ok(one.succeeded > 20 && fixed.succeeded > 10 * one.succeeded, JSON.stringify(final));
  assert.ok(unbounded.timeouts > unbounded.succeeded && auto.limit > 20, JSON.stringify(final));
  assert.match(await page.textContent('#verdict'), /^Auto won.* A fixed 20 came second/);

  await page.clock.runFor(1000);
  assert.deepEqual(await standings(page), final);
  await press(page, 'Start the race');
  assert.equal((await standings(page)).auto.succeeded, 0);
});

test('on a narrow service a fixed 20 times out, and auto follows when it widens', async (t) => {
  const page = await race(t, 4, 2000);
  const narrow = await standings(page);
  assert.ok(narrow.fixed.timeouts > narrow.fixed.succeeded, JSON.stringify(narrow));
  assert.ok(narrow.auto.succeeded > narrow.fixed.succeeded && narrow.auto.limit < 20, JSON.stringify(narrow));

  await page.getByLabel('Capacity').fill('40');
  for (let second = 0; second < 15 && (await standings(page)).auto.limit <= 20; second++) await page.clock.runFor(1000);
  assert.ok((await standings(page)).auto.limit > 20);
});

test('a race ends by itself after 20 seconds', async (t) => {
  const page = await race(t, 4, 400);
  await page.clock.fastForward(20_000);
  assert.equal(await page.textContent('#start-race'), 'Start the race');
  assert.match(await page.textContent('#verdict'), /won|tie/);
});
