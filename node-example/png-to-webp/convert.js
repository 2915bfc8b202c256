const { existsSync } = require('node:fs');
const fs = require('node:fs/promises');
const { encode } = require('./encode.js');
const { writeWhole } = require('./write.js');

/**
 * Converts one file, and returns its size before and after.
 * @param {string} source
 * @param {string} target
 * @param {{ lossless: boolean, overwrite: boolean }} options
 * @param {AbortSignal} signal
 */
async function convert(source, target, options, signal) {
  // Node lists such a file with U+FFFD in its name, and then cannot find it.
  if (source.includes('\uFFFD') && !existsSync(source)) throw new Error('its name is not UTF-8. Rename it.');
  // Reading a pipe or a device may never end.
  if (!(await fs.stat(source)).isFile()) throw new Error('it is not a regular file');
  const png = await fs.readFile(source, { signal });
  const webp = await encode(png, options);

  // The same bytes are an earlier run's work. Any others may be the only copy of something.
  if (options.overwrite || !existsSync(target)) await writeWhole(target, webp, signal);
  else if (!webp.equals(await fs.readFile(target))) {
    throw new Error(`${target} exists with other content, and was kept. --overwrite replaces it.`);
  }
  return { before: png.length, after: webp.length };
}

module.exports = { convert };
