import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Scheduler } from 'golanes';
import { table } from 'golanes/report';

test('lists the ids that ran on each lane, in order', async () => {
  const scheduler = new Scheduler(2);
  let release;
  scheduler.add(() => new Promise((resolve) => (release = resolve)));
  await Promise.all([1, 2, 3].map((n) => scheduler.add(async () => n)));
  release();
  await scheduler.idle();
  assert.equal(table(scheduler.timeline()), 'lane 0: 0\nlane 1: 1 2 3');
});

test('aligns lane numbers, and keeps a line for an unused lane', () => {
  const lines = table([{ id: 7, lane: 10 }]).split('\n');
  assert.deepEqual([lines.length, lines[0], lines[10]], [11, 'lane  0:', 'lane 10: 7']);
});

test('is empty for an empty timeline', () => {
  assert.equal(table([]), '');
});

test('refuses what is not a timeline, and says which part', () => {
  assert.throws(() => table(new Scheduler()), { name: 'TypeError', message: /^timeline must be .*timeline\(\)/ });
  assert.throws(() => table([[0], [1, 2]]), { name: 'TypeError', message: /^timeline\[0\] must be a record/ });
});
