const fs = require('node:fs');
const path = require('node:path');

/** @typedef {{ name: string, error: unknown }} Failure */

/**
 * Lists the PNG files under `root`, as sorted paths relative to it, and the places that could not be read.
 * Links are followed, but no folder is entered twice.
 * @param {string} root
 */
function findPngs(root) {
  /** @type {string[]} */
  const names = [];
  /** @type {Failure[]} */
  const failures = [];
  /** @type {string[]} */
  const linkedFolders = [];
  const entered = new Set(foldersAbove(fs.realpathSync.native(root)));

  /** @param {string} folder */
  function enter(folder) {
    const real = fs.realpathSync.native(path.join(root, folder));
    if (entered.has(real)) return;
    entered.add(real);
    for (const entry of fs.readdirSync(real, { withFileTypes: true })) {
      const name = path.join(folder, entry.name);
      if (entry.isDirectory()) enterOrReport(name);
      else if (entry.isSymbolicLink() && isFolder(path.join(root, name))) linkedFolders.push(name);
      // macOS keeps the attributes of a.png in ._a.png on foreign disks and in archives.
      else if (/\.png$/i.test(entry.name) && !entry.name.startsWith('._')) names.push(name);
    }
  }

  /** @param {string} name */
  function enterOrReport(name) {
    try {
      enter(name);
    } catch (error) {
      failures.push({ name, error });
    }
  }

  enter('');
  // Links come last, so that a folder which is also linked to is mirrored under its own name.
  for (const name of linkedFolders) enterOrReport(name);
  return { names: names.sort(), failures };
}

/**
 * A link to one of these is a loop.
 * @param {string} file
 * @returns {string[]}
 */
function foldersAbove(file) {
  const parent = path.dirname(file);
  return parent === file ? [] : [parent, ...foldersAbove(parent)];
}

/** @param {string} file */
function isFolder(file) {
  return fs.existsSync(file) && fs.statSync(file).isDirectory();
}

module.exports = { findPngs, foldersAbove, isFolder };
