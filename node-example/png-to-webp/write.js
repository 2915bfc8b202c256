const { randomUUID } = require('node:crypto');
const fs = require('node:fs/promises');
const path = require('node:path');

/**
 * Writes under another name and then renames, so that `file` is never there in part.
 * @param {string} file
 * @param {Buffer | string} data
 * @param {AbortSignal} [signal]
 */
async function writeWhole(file, data, signal) {
  signal?.throwIfAborted();
  const folder = path.dirname(file);
  const draft = path.join(folder, `.${randomUUID()}.tmp`);
  await fs.mkdir(folder, { recursive: true });
  try {
    await fs.writeFile(draft, data, { signal });
    await fs.rename(draft, file);
  } catch (error) {
    await fs.rm(draft, { force: true });
    throw error;
  }
}

module.exports = { writeWhole };
