const UNITS = [
  { name: 'h', size: 3_600_000 },
  { name: 'min', size: 60_000 },
  { name: 's', size: 1000 },
  { name: 'ms', size: 1 },
];

/** The largest unit of which `ms` holds at least two. */
const unitFor = (/** @type {number} */ ms) => UNITS.find(({ size }) => ms >= 2 * size) ?? UNITS[UNITS.length - 1];

/** The smallest of 1, 2 or 5 times a power of ten that is no less than `least`. */
export function roundStep(/** @type {number} */ least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** Writes milliseconds in a fitting unit. */
export function duration(/** @type {number} */ ms) {
  const { name, size } = unitFor(ms);
  const value = ms / size;
  const scale = value < 10 ? 100 : 10;
  return `${Math.round(value * scale) / scale} ${name}`;
}

/** Round times from 0 to `span` milliseconds, at most eleven. */
export function timeTicks(/** @type {number} */ span) {
  const { name, size } = unitFor(span);
  const step = roundStep(span / size / 10);
  return Array.from({ length: Math.floor(span / size / step) + 1 }, (_, i) => ({
    time: i * step * size,
    label: `${Number((i * step).toPrecision(6))} ${name}`,
  }));
}
