const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { test } = require('node:test');
const { setImmediate: turn } = require('node:timers/promises');
const { promisify } = require('node:util');
const FakeTimers = require('@sinonjs/fake-timers');
const { connect } = require('./client.js');
const { serveApi } = require('./server.js');

const prompt = (tokens) => 'why '.repeat(tokens);

/** A real server and client, on a clock that moves only while no call is on its way. */
async function setUp(t) {
  const clock = FakeTimers.install({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const api = await serveApi({ requests: 5, tokens: 100, interval: 1000 });
  t.after(() => {
    api.close();
    clock.uninstall();
  });
  const { complete, scheduler } = await connect(api.url);

  async function completeAll(prompts) {
    const answers = Promise.all(prompts.map(complete));
    while (scheduler.stats().done < prompts.length) {
      await turn();
      if (scheduler.stats().running === 0) clock.tick(10);
    }
    return answers;
  }
  const post = async (tokens) => (await fetch(api.url, { method: 'POST', body: prompt(tokens) })).status;
  return { api, clock, completeAll, post };
}

test('the server enforces both limits', async (t) => {
  const { clock, post } = await setUp(t);
  const statuses = [];
  for (const tokens of [90, 11, 1, 1, 1, 1, 1]) statuses.push(await post(tokens));
  assert.deepEqual(statuses, [200, 429, 200, 200, 200, 200, 429]);
  clock.tick(1000);
  assert.deepEqual([await post(101), await post(100)], [413, 200]);
});

for (const [share, tokens] of Object.entries({ requestShare: 2, tokenShare: 50 })) {
  test(`prompts of ${tokens} tokens use their allowance, and none is refused`, async (t) => {
    const { api, completeAll } = await setUp(t);
    assert.deepEqual(await completeAll(Array(20).fill(prompt(tokens))), Array(20).fill('WHY '.repeat(tokens)));
    const usage = api.usage();
    assert.deepEqual([usage.accepted, usage.refused], [20, 0]);
    assert.ok(usage[share] > 0.94 && usage[share] <= 1, `used ${usage[share]}`);
  });
}

test('when someone else has spent the allowance, one refusal is enough', async (t) => {
  const { api, completeAll, post } = await setUp(t);
  await post(100);
  assert.deepEqual(await completeAll([prompt(1)]), ['WHY ']);
  assert.equal(api.usage().refused, 1);
});

test('with no arguments, the program answers every prompt and prints what it used', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [require.resolve('./cli.js')]);
  assert.match(stdout, /^Short prompts: 60 calls answered, \d+ refused\. Allowance used: \d+% of requests, \d+% of/m);
  assert.match(stdout, /^Long prompts: 30 calls answered/m);
});
