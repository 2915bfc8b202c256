const assert = require('node:assert/strict');
const { test } = require('node:test');
const { nameOutputs } = require('./names.js');

const targets = (sources) => nameOutputs(sources).map((job) => job.target);

test('names that differ only in case get an output each', () => {
  assert.deepEqual(targets(['A.png', 'a.PNG', 'a.png']), ['A (3).webp', 'a (2).webp', 'a.webp']);
  assert.deepEqual(targets(['Trip/a.png', 'trip/a.png']), ['Trip/a (2).webp', 'trip/a.webp']);
});

test('names that differ only in Unicode form get an output each', () => {
  assert.deepEqual(targets(['e\u0301.png', '\u00e9.png']), ['e\u0301 (2).webp', '\u00e9.webp']);
});

test("a numbered name is never another source's own", () => {
  assert.deepEqual(targets(['a (2).png', 'a.PNG', 'a.png']), ['a (2).webp', 'a (3).webp', 'a.webp']);
});

test('an output never takes the name of a folder', () => {
  assert.deepEqual(targets(['a.png', 'a.webp/b.png']), ['a (2).webp', 'a.webp/b.webp']);
});
