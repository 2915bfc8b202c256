/** @type {Record<string, string>} */
const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
// XML has no way to write most control characters or half of a surrogate pair, not even as a reference.
const UNSAFE = /[&<>]|[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/** Makes any text safe as the content of an element. */
export const escapeText = (/** @type {string} */ text) =>
  text.replace(UNSAFE, (unsafe) => ENTITIES[unsafe] ?? '\ufffd');

/**
 * Shortens text to so many columns of a monospaced font, or to nothing rather than a useless stub.
 * It keeps the end, where paths and URLs differ.
 * @param {string} text
 * @param {number} columns
 */
export function fit(text, columns) {
  let used = 0;
  let tail = '';
  for (const character of Array.from(text.slice(-columns - 2)).reverse()) {
    // Asian scripts and emoji take two columns. Overestimating the others only shortens a label.
    used += character < '\u1100' ? 1 : 2;
    if (used > columns) return columns < 5 ? '' : `…${tail}`;
    if (used < columns) tail = character + tail;
  }
  return text;
}

/** Writes a count with thousands separators, the same in every locale. */
export const count = (/** @type {number} */ n) => n.toLocaleString('en-US');

/** Rounds to two decimals. */
export const round = (/** @type {number} */ n) => Math.round(n * 100) / 100;
