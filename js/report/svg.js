import { duration, roundStep, timeTicks } from './axis.js';
import { checkTimeline } from './check.js';
import { count, escapeText, fit, round } from './text.js';

/** @import { AttemptRecord, Outcome } from '../api.js' */
/** @typedef {ReturnType<typeof measure>} Layout */

/**
 * In drawing order, so that failures lie on top. No pair is red against green.
 * @type {Record<Outcome, { fill: string, ink: string }>}
 */
const COLOURS = {
  ok: { fill: '#2b74c9', ink: '#fff' },
  running: { fill: '#6cc0ee', ink: '#111' },
  suspended: { fill: '#d58fc0', ink: '#111' },
  aborted: { fill: '#737b85', ink: '#fff' },
  timeout: { fill: '#f0b429', ink: '#111' },
  error: { fill: '#cf4a12', ink: '#fff' },
};
// Equally legible on white and on near-black. An image cannot ask which of them it lies on.
const GREY = '#747c87';

const WIDTH = 880;
const TOP = 40;
const RIGHT = 28;
const BOTTOM = 30;
const FONT_SIZE = 12;
const COLUMN = 0.61 * FONT_SIZE;
const LINE = 18;

/** @type {typeof import('./api.js').svg} */
export function svg(timeline) {
  checkTimeline(timeline, isDrawable);
  const layout = measure(timeline);
  const height = TOP + layout.height + BOTTOM;
  const groups = Object.entries(COLOURS)
    .map(([outcome, colour]) => ({ outcome, ...colour, records: timeline.filter((r) => r.outcome === outcome) }))
    .filter(({ records }) => records.length > 0);
  const summary = `${plural(timeline.length, 'attempt')} on ${plural(layout.lanes, 'lane')}`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${summary}" font-family="ui-monospace,Menlo,Consolas,monospace" font-size="${FONT_SIZE}" fill="${GREY}">`,
    legend(groups, layout),
    ...(timeline.length === 0 ? [text(WIDTH / 2, TOP, 'no attempts', 'middle')] : [timeAxis(layout), laneAxis(layout)]),
    ...groups.map((group) => bars(group, layout)),
    '</svg>\n',
  ].join('\n');
}

/** @param {AttemptRecord} record */
const isDrawable = ({ startedAt, endedAt, outcome }) =>
  Number.isFinite(startedAt) && Number.isFinite(endedAt ?? 0) && Object.hasOwn(COLOURS, outcome);

/** @type {(n: number, noun: string) => string} */
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

/** @param {readonly AttemptRecord[]} timeline */
function measure(timeline) {
  let lanes = 0;
  let first = Infinity;
  let last = -Infinity;
  for (const { lane, startedAt, endedAt } of timeline) {
    lanes = Math.max(lanes, lane + 1);
    first = Math.min(first, startedAt);
    last = Math.max(last, startedAt, endedAt ?? startedAt);
  }
  // The latest attempt to start needs some room if it has not ended.
  const room = timeline.some(({ outcome }) => outcome === 'running') ? 1.05 : 1;
  const span = last - first > 1e-6 ? (last - first) * room : 1;
  // Whole pixels keep rows crisp, as far as 1,000 lanes. More than that share the same height.
  const pitch = Math.min(30, Math.floor(600 / lanes) || Math.min(1, 1000 / lanes));
  const left = Math.ceil(`lane ${lanes - 1}`.length * COLUMN) + 18;
  const width = WIDTH - left - RIGHT;
  return {
    lanes,
    first,
    span,
    pitch,
    left,
    width,
    height: Math.ceil(lanes * pitch),
    /** Takes a time since the first start. */
    x: (/** @type {number} */ time) => left + (time / span) * width,
    y: (/** @type {number} */ lane) => TOP + lane * pitch,
  };
}

/**
 * @param {number} x
 * @param {number} middle
 * @param {string} content
 * @param {'middle' | 'end'} [anchor]
 */
function text(x, middle, content, anchor) {
  const aligned = anchor ? ` text-anchor="${anchor}"` : '';
  return `<text x="${round(x)}" y="${round(middle + FONT_SIZE / 3)}"${aligned}>${escapeText(content)}</text>`;
}

/**
 * @param {{ outcome: string, fill: string, records: AttemptRecord[] }[]} groups
 * @param {Layout} layout
 */
function legend(groups, { left }) {
  let x = left;
  const entries = groups.map(({ outcome, fill, records }) => {
    const label = `${count(records.length)} ${outcome}`;
    const entry = `<circle cx="${round(x + 5)}" cy="18" r="5" fill="${fill}"/>${text(x + 15, 18, label)}`;
    x += label.length * COLUMN + 30;
    return entry;
  });
  return `<g>${entries.join('')}</g>`;
}

/** @param {Layout} layout */
function timeAxis({ span, height, x }) {
  const ticks = timeTicks(span);
  const grid = ticks.map(({ time }) => `M${Math.floor(x(time)) + 0.5} ${TOP - 4}v${height + 10}`).join('');
  const labels = ticks.map(({ time, label }) => text(x(time), TOP + height + 17, label, 'middle')).join('');
  return `<path d="${grid}" stroke="${GREY}" stroke-opacity=".3"/>\n<g>${labels}</g>`;
}

/** @param {Layout} layout */
function laneAxis({ lanes, pitch, left, y }) {
  const step = pitch >= FONT_SIZE + 2 ? 1 : roundStep((2 * LINE) / pitch);
  const labelled = Array.from({ length: Math.ceil(lanes / step) }, (_, i) => i * step);
  return `<g>${labelled.map((lane) => text(left - 10, y(lane + 0.5), `lane ${lane}`, 'end')).join('')}</g>`;
}

/**
 * @param {{ fill: string, ink: string, records: AttemptRecord[] }} group The attempts of one outcome.
 * @param {Layout} layout
 */
function bars({ fill, ink, records }, layout) {
  const { lanes, first, span, pitch, x, y } = layout;
  const gap = pitch < 3 ? 0 : Math.ceil(pitch / 8);
  const height = round(pitch - gap) || 0.01;
  // A rare outcome stays visible however brief, and a common one does not paint over the rest.
  const thinnest = Math.max(0.01, Math.min(1.5, (layout.width * lanes) / records.length / 10));
  /** @type {string[]} */
  const labels = [];
  const rects = records.map((record) => {
    const left = x(record.startedAt - first);
    const full = x((record.endedAt ?? first + span) - first) - left;
    const width = Math.max(thinnest, full < 3 ? full : full - Math.min(1.5, full / 8));
    if (pitch >= LINE && width > COLUMN + 4) {
      const label = fit(String(record.name ?? record.id), Math.floor((width - 4) / COLUMN));
      if (label) labels.push(text(left + width / 2, y(record.lane + 0.5), label, 'middle'));
    }
    const corners = pitch >= LINE && width > COLUMN ? ' rx="2"' : '';
    const place = `x="${round(left)}" y="${round(y(record.lane) + (gap >> 1))}" width="${round(width)}"`;
    return `<rect ${place} height="${height}"${corners}><title>${escapeText(tooltip(record))}</title></rect>`;
  });
  return `<g fill="${fill}">\n${rects.join('\n')}\n</g>\n<g fill="${ink}" pointer-events="none">${labels.join('')}</g>`;
}

/** @param {AttemptRecord} record */
function tooltip({ id, name, key, attempt, startedAt, endedAt, outcome }) {
  const heading = name === undefined ? '' : `${name}\n`;
  const retry = attempt > 1 ? `, attempt ${attempt}` : '';
  const took = endedAt === undefined ? '' : ` after ${duration(endedAt - startedAt)}`;
  return `${heading}task ${id}${retry}: ${outcome}${took}${key === undefined ? '' : `\nkey ${key}`}`;
}
