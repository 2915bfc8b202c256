const { foldersAbove } = require('./find.js');

/** @typedef {{ source: string, target: string, renamed: boolean }} Job */

/**
 * Gives each source an output name of its own: `a.png` gets `a.webp`, and `a.PNG` beside it gets `a (2).webp`.
 * @param {string[]} sources Relative paths.
 * @returns {Job[]}
 */
function nameOutputs(sources) {
  const jobs = sources.map((source) => ({ source, target: withEnding(source, '.webp'), renamed: false }));
  const taken = new Set(sources.flatMap(foldersAbove).map(fold));
  /** @param {string} name */
  const claim = (name) => !taken.has(fold(name)) && Boolean(taken.add(fold(name)));

  // Every plain name is claimed before any is numbered, as there may be an `a (2).png` too.
  // In reverse order, `a.png` comes before `a.PNG`.
  for (const job of jobs.toReversed().filter(({ target }) => !claim(target))) {
    let number = 2;
    do job.target = withEnding(job.source, ` (${number++}).webp`);
    while (!claim(job.target));
    job.renamed = true;
  }
  return jobs;
}

/**
 * @param {string} source
 * @param {string} ending
 */
function withEnding(source, ending) {
  return source.slice(0, -'.png'.length) + ending;
}

/**
 * Names that differ only in case or Unicode form are one file on many disks.
 * @param {string} name
 */
function fold(name) {
  return name.toLowerCase().toUpperCase().normalize();
}

module.exports = { nameOutputs };
