import { svg } from 'golanes/report';
import { download, find, findInput, onClick, oncePerFrame, setText } from '../dom.js';
import { drawChart } from './chart.js';
import { RETRY, Session } from './session.js';
import { showStages } from './stages.js';

/** The README's example, three times slower so that the eye can follow it. */
const EXAMPLE = [3000, 1500, 900, 1200];
const RATE = { limit: 2, interval: 1000 };

/** @type {(length: number, least: number, most: number) => number[]} */
const randomDurations = (length, least, most) => Array.from({ length }, () => least + Math.random() * (most - least));

export function mountLanes() {
  const canvas = /** @type {HTMLCanvasElement} */ (find('#chart'));
  const controls = /** @type {HTMLFormElement} */ (find('#controls'));
  const concurrency = findInput('#concurrency');
  const repaint = oncePerFrame(paint);
  let session = new Session(repaint);

  function paint() {
    drawChart(canvas, session);
    showStages(session);
    setText(find('#concurrency-value'), concurrency.value);
    setText(find('#pause'), session.scheduler.stats().paused ? 'Resume' : 'Pause');
    setText(find('#story'), story(session));
    setText(find('#code'), code(session));
    if (session.busy) repaint();
  }

  controls.addEventListener('input', () => {
    session.scheduler.concurrency = concurrency.valueAsNumber;
    session.scheduler.rate = findInput('#rate').checked ? RATE : undefined;
    session.failures = findInput('#failures').checked;
    session.retries = findInput('#retries').checked;
    repaint();
  });
  onClick('#add-one', () => session.add(randomDurations(1, 800, 2000)));
  onClick('#add-some', () => session.add(randomDurations(20, 400, 1600)));
  onClick('#add-many', () => session.add(randomDurations(10_000, 10, 90)));
  onClick('#pause', () => session.togglePause());
  onClick('#clear', () => session.scheduler.clear());
  onClick('#save-chart', () => {
    download(new Blob([svg(session.scheduler.timeline())], { type: 'image/svg+xml' }), 'lanes.svg');
  });
  onClick('#replay', () => {
    session.scheduler.close();
    controls.reset();
    session = new Session(repaint);
    session.add(EXAMPLE);
  });
  new ResizeObserver(repaint).observe(canvas);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', repaint);

  controls.reset();
  session.add(EXAMPLE);
}

function story(/** @type {Session} */ { scheduler, added, busy, done }) {
  if (scheduler.stats().paused) return 'Paused. Running tasks go on, and no other starts.';
  if (added > EXAMPLE.length) return busy ? 'Change anything below while they run.' : 'Every task is done.';
  if (busy) return 'Four tasks. Each waits until a lane is free.';
  return `They finished in the order ${done.map(({ number }) => number).join(' ')}. Now add your own.`;
}

/** The program that would do what the controls say. */
function code(/** @type {Session} */ { scheduler, retries, added }) {
  return [
    'const scheduler = new Scheduler({',
    `  concurrency: ${scheduler.concurrency},`,
    ...(scheduler.rate ? [`  rate: { limit: ${RATE.limit}, interval: ${RATE.interval} },`] : []),
    ...(retries ? [`  retry: { retries: ${RETRY.retries}, delay: ${RETRY.delay} },`] : []),
    '});',
    '',
    `for (const ms of ${added > EXAMPLE.length ? 'durations' : `[${EXAMPLE.join(', ')}]`}) {`,
    '  scheduler.add(() => work(ms));',
    '}',
  ].join('\n');
}
