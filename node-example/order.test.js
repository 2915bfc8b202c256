const assert = require('node:assert/strict');
const { test } = require('node:test');
const FakeTimers = require('@sinonjs/fake-timers');

test('the tasks end in the order 2 3 1 4, on two lanes', async (t) => {
  const log = t.mock.method(console, 'log', () => {});
  const clock = FakeTimers.install({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  t.after(() => clock.uninstall());

  require('./order.js');
  await clock.runAllAsync();

  const printed = log.mock.calls.map((call) => call.arguments[0]);
  assert.deepEqual(printed, [2, 3, 1, 4, [[0], [1, 2, 3]]]);
});
