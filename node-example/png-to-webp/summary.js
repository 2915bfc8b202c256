/** @typedef {import('./names.js').Job & { before: number, after: number }} Converted */

/**
 * @param {Converted[]} converted
 * @param {import('./find.js').Failure[]} failures
 * @param {number} total
 * @param {number} ms
 */
function printSummary(converted, failures, total, ms) {
  for (const { source, target, renamed } of converted) {
    if (renamed) console.log(printable(`${source} became ${target}, as its name was taken`));
  }
  console.log(`Converted ${converted.length} of ${total} in ${(ms / 1000).toFixed(1)} s`);

  const before = converted.reduce((sum, file) => sum + file.before, 0);
  const after = converted.reduce((sum, file) => sum + file.after, 0);
  if (before > 0) {
    const change = Math.abs(before - after);
    const percent = Math.floor((100 * change) / before);
    const verb = after <= before ? 'Saved' : 'Grew by';
    console.log(`${verb} ${bytes(change)} (${percent}%): ${bytes(before)} of PNG, ${bytes(after)} of WebP`);
  }

  for (const { name, error } of failures) console.error(`Failed: ${printable(name)}: ${causeOf(error)}`);
}

/** @param {number} count */
function bytes(count) {
  return `${count.toLocaleString('en')} bytes`;
}

/** @param {unknown} error */
function causeOf(error) {
  const message = error instanceof Error ? error.message : String(error);
  return printable(message.trim().replaceAll('\n', '; '));
}

/**
 * A terminal would obey the control characters in a file's name.
 * @param {string} text
 */
function printable(text) {
  return text.replace(/\p{Cc}/gu, encodeURIComponent);
}

module.exports = { causeOf, printSummary };
