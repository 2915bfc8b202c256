import { WINDOW } from './session.js';

/** @import { Session } from './session.js' */

const SHORTEST_SPAN = 4000;
const LEFT = 56;
const AXIS = 22;

/**
 * Draws the recent attempts. The time axis stretches until it holds the whole window, and then scrolls.
 * @param {HTMLCanvasElement} canvas
 * @param {Session} session
 */
export function drawChart(canvas, { bars, now, scheduler }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = 'middle';
  const style = getComputedStyle(canvas);
  const [track, grid, muted, ok, running, error] = ['track', 'border', 'muted', 'ok', 'running', 'error'].map((name) =>
    style.getPropertyValue(`--${name}`),
  );

  const to = Math.max(SHORTEST_SPAN, now + 400);
  const from = Math.max(0, to - WINDOW);
  const x = (/** @type {number} */ time) => LEFT + (Math.max(0, time - from) / (to - from)) * (width - LEFT);
  const visible = [...bars].filter((bar) => (bar.end ?? now) >= from);
  const { concurrency } = scheduler.stats();
  const lanes = visible.reduce((most, bar) => Math.max(most, bar.lane + 1), concurrency);
  const pitch = (height - AXIS) / lanes;
  const thickness = pitch - Math.min(10, pitch / 6);

  /** @type {(colour: string, left: number, right: number, lane: number) => void} */
  function fillBar(colour, left, right, lane) {
    pen.fillStyle = colour;
    // Thousands of small bars paint much faster with square corners.
    if (thickness < 10 || right - left < 10) return pen.fillRect(left, lane * pitch, right - left, thickness);
    pen.beginPath();
    pen.roundRect(left, lane * pitch, right - left, thickness, Math.min(7, thickness / 5, (right - left) / 5));
    pen.fill();
  }

  pen.font = `12px ${style.fontFamily}`;
  for (let lane = 0; lane < lanes; lane++) {
    if (lane < concurrency) fillBar(track, LEFT, width, lane);
    pen.fillStyle = muted;
    if (lane % Math.ceil(16 / pitch) === 0) pen.fillText(`lane ${lane}`, 0, Math.max(6, lane * pitch + thickness / 2));
  }

  pen.textAlign = 'center';
  const step = (to - from) / (width - LEFT) > 20 ? 2000 : 1000;
  for (let time = Math.ceil(from / step) * step; x(time) < width - 16; time += step) {
    pen.fillStyle = grid;
    pen.fillRect(x(time), 0, 1, height - AXIS + 2);
    pen.fillStyle = muted;
    pen.fillText(`${time / 1000} s`, x(time), height - 8);
  }

  pen.font = `600 ${Math.min(20, Math.max(11, Math.round(thickness / 3)))}px ${style.fontFamily}`;
  for (const { label, lane, start, end = now, outcome } of visible) {
    const left = x(start);
    const room = x(end) - left;
    const colour = outcome === 'running' ? running : outcome === 'ok' ? ok : error;
    fillBar(colour, left, left + Math.max(1, room - Math.min(2, room / 6)), lane);
    if (thickness < 12 || room < 14 || pen.measureText(label).width > room - 6) continue;
    pen.fillStyle = outcome === 'running' ? '#111' : '#fff';
    pen.fillText(label, left + room / 2 - 1, lane * pitch + thickness / 2 + 1);
  }
}
