import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import fc from 'fast-check';
import { Scheduler } from 'golanes';
import { svg } from 'golanes/report';
import { launchChromium } from '../../test/support/chromium.js';

const OUTCOMES = ['ok', 'running', 'suspended', 'aborted', 'timeout', 'error'];

let browser;
let page;
before(async () => {
  browser = await launchChromium();
  page = await browser.newPage();
});
after(() => browser.close());

const record = (id, lane, startedAt, endedAt, rest) => ({
  id,
  lane,
  attempt: 1,
  queuedAt: startedAt,
  startedAt,
  endedAt,
  outcome: endedAt === undefined ? 'running' : 'ok',
  ...rest,
});

const grid = (lanes, attempts) =>
  Array.from({ length: attempts }, (_, id) =>
    record(id, id % lanes, Math.floor(id / lanes), Math.floor(id / lanes) + 1),
  );

/** Parses the chart as XML, and reports what Chromium lays out. */
const draw = (timeline) =>
  page.evaluate((source) => {
    const parsed = new DOMParser().parseFromString(source, 'image/svg+xml');
    const fault = parsed.querySelector('parsererror');
    if (fault) throw new Error(fault.textContent);
    const root = parsed.documentElement;
    document.body.replaceChildren(root);
    const describe = (selector) =>
      Array.from(root.querySelectorAll(selector), (element) => {
        const { x, y, width, height } = element.getBBox();
        return { x, y, width, height, text: element.textContent, fill: getComputedStyle(element).fill };
      });
    return {
      width: root.width.baseVal.value,
      height: root.height.baseVal.value,
      tags: [...new Set(Array.from(root.querySelectorAll('*'), (element) => element.tagName))].sort(),
      bars: describe('rect'),
      texts: describe('text'),
      swatches: describe('circle'),
    };
  }, svg(timeline));

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

function assertLegible({ width, height, bars, texts }) {
  for (const box of [...bars, ...texts]) {
    const inside = box.x >= 0 && box.y >= 0 && box.x + box.width <= width && box.y + box.height <= height;
    assert.ok(inside && box.width > 0 && box.height > 0, `out of sight: ${JSON.stringify(box)}`);
  }
  for (const [i, a] of texts.entries()) {
    for (const b of texts.slice(0, i)) assert.ok(!overlap(a, b), `"${a.text}" overlaps "${b.text}"`);
  }
}

test('puts each bar on its lane, between the ticks of its start and end', async () => {
  const chart = await draw([record(0, 0, 500, 2500), record(1, 1, 500, 3500), record(2, 0, 2500, 3500)]);
  const label = (text) => chart.texts.find((candidate) => candidate.text === text);
  const tick = (text) => label(text).x + label(text).width / 2;
  const expected = [
    ['lane 0', '0 s', '2 s'],
    ['lane 1', '0 s', '3 s'],
    ['lane 0', '2 s', '3 s'],
  ];
  assert.equal(chart.bars.length, 3);
  for (const [i, [lane, start, end]] of expected.entries()) {
    const { x, y, width, height } = chart.bars[i];
    assert.ok(Math.abs(x - tick(start)) < 2 && Math.abs(x + width - tick(end)) < 3, `bar ${i} is misplaced`);
    assert.ok(label(lane).y > y && label(lane).y + label(lane).height < y + height, `bar ${i} is off its lane`);
  }
});

test('gives each outcome its own colour, which the legend names and counts', async () => {
  const chart = await draw(OUTCOMES.map((outcome, id) => record(id, id, 0, 10, { outcome })));
  const fills = chart.bars.map(({ fill }) => fill);
  assert.equal(new Set(fills).size, OUTCOMES.length);
  for (const [i, outcome] of OUTCOMES.entries()) {
    assert.match(chart.bars[i].text, new RegExp(outcome));
    assert.deepEqual([chart.swatches[i].fill, chart.texts[i].text], [fills[i], `1 ${outcome}`]);
  }
});

test('draws a live timeline, with names, keys and retries in the tooltips', async () => {
  const scheduler = new Scheduler({ concurrency: 2, retry: { retries: 1, delay: 1 } });
  let release;
  await scheduler.submit(() => new Promise((resolve) => (release = resolve)));
  await scheduler.add(({ attempt }) => assert.equal(attempt, 2), { name: 'a.png', key: 0 });
  const timeline = scheduler.timeline();
  release();
  const chart = await draw(timeline);
  const [ok, running, error] = chart.bars;
  assert.match(ok.text, /^a\.png\ntask 1, attempt 2: ok after [\d.]+ m?s\nkey 0$/);
  assert.match(error.text, /^a\.png\ntask 1: error after/);
  assert.equal(running.text, 'task 0: running');
  assert.ok(running.x + running.width > ok.x + ok.width);
});

test('depends on the records alone, changes none, and accepts them back from JSON', () => {
  const timeline = Object.freeze([record(0, 0, 5, 9), record(1, 0, 9, undefined)].map(Object.freeze));
  assert.equal(svg(timeline), svg(JSON.parse(JSON.stringify(timeline))));
});

test('keeps names and keys as text, and replaces only what XML cannot hold', async () => {
  const names = [
    ['</title><script>alert(1)</script>'],
    [`"'&amp; ]]> <!-- $& é 写真 😀`],
    ['\0\x08\x1b[31m\uffff', '\ufffd\ufffd\ufffd[31m\ufffd'],
    ['\ud83d and \ude00', '\ufffd and \ufffd'],
    [0, '0'],
  ];
  const chart = await draw(names.map(([name], id) => record(id, id, 0, 1, { name, key: name })));
  assert.deepEqual(chart.tags, ['circle', 'g', 'path', 'rect', 'text', 'title']);
  assert.deepEqual(
    chart.bars.map(({ text }) => text),
    names.map(([name, shown = name], id) => `${shown}\ntask ${id}: ok after 1 ms\nkey ${shown}`),
  );
});

test('is well formed for any code units', async () => {
  const unit = fc.oneof(
    fc.nat(0xff),
    fc.integer({ min: 0xd7f0, max: 0xe010 }),
    fc.integer({ min: 0xfff0, max: 0xffff }),
  );
  const names = fc.sample(fc.array(unit, { maxLength: 40, size: 'max' }), { seed: 1, numRuns: 500 });
  const timeline = grid(20, 500).map((r, id) => ({ ...r, name: String.fromCharCode(...names[id]) }));
  assert.equal((await draw(timeline)).bars.length, 500);
});

test('shortens a long name on its bar, and keeps it whole in the tooltip', async () => {
  const name = `${'folder/'.repeat(30)}last.png`;
  const { bars, texts } = await draw([record(0, 0, 0, 1, { name }), record(1, 0, 1, 5)]);
  const label = texts.find(({ text }) => /^….*last\.png$/.test(text));
  assert.ok(label.x >= bars[0].x && label.x + label.width <= bars[0].x + bars[0].width);
  assert.ok(bars[0].text.startsWith(name));
});

for (const [title, timeline] of Object.entries({
  'no attempts': [],
  'one instant attempt': [record(0, 0, 7, 7)],
  'only running attempts': [record(0, 0, 7, undefined), record(1, 1, 8, undefined)],
  microseconds: [record(0, 0, 1, 1.003)],
  weeks: [record(0, 0, 0, 2e9), record(1, 1, 2e9, 2e9)],
  '40 lanes': grid(40, 80),
  '1,000 lanes': grid(1000, 2000),
  '100,000 lanes': [record(0, 99_999, 0, 1)],
  '10,000 attempts': grid(3, 10_000),
})) {
  test(`stays legible with ${title}`, async () => {
    const chart = await draw(timeline);
    assert.equal(chart.bars.length, timeline.length);
    assert.ok(chart.height < 1100);
    assertLegible(chart);
  });
}

test('shows one brief failure among 10,000 attempts', async () => {
  const timeline = grid(1, 10_000);
  timeline[5000].outcome = 'error';
  const topmost = (await draw(timeline)).bars.at(-1);
  assert.match(topmost.text, /^task 5000: error/);
  assert.ok(topmost.width >= 1);
});

test('draws more records than a call can take arguments', () => {
  assert.equal(svg(grid(8, 200_000)).split('<rect').length - 1, 200_000);
});

test('refuses what it cannot draw, and says which record', () => {
  assert.throws(() => svg(undefined), { name: 'TypeError', message: /^timeline must be .*got undefined$/ });
  for (const fault of [{ lane: -1 }, { startedAt: Number.NaN }, { endedAt: '3' }, { outcome: 'toString' }]) {
    const timeline = [record(0, 0, 0, 1), record(1, 0, 1, 2, fault)];
    assert.throws(() => svg(timeline), { name: 'TypeError', message: /^timeline\[1\] must be a record/ });
  }
});
