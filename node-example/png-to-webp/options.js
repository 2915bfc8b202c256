const { availableParallelism, homedir } = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');

/** The most threads that libuv's pool can have, and so the most images that sharp can work on at once. */
const MAX_THREADS = 1024;

const USAGE = `Usage: node cli.js [IN [OUT]] [options]

Converts every PNG file under the folder IN to WebP under OUT, which is IN-webp unless given.
With no IN, it generates 200 sample images and converts those.

  --concurrency N|auto  Images at a time (default 7)
  --lossless            Exact 8-bit pixels, for screenshots and drawings (default: quality 80)
  --overwrite           Replace a file in OUT that differs from the new one
  --chart FILE.svg      Draw which image ran on which lane, and when`;

/** @param {string[]} args */
function parseOptions(args) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      concurrency: { type: 'string', default: '7' },
      lossless: { type: 'boolean', default: false },
      overwrite: { type: 'boolean', default: false },
      chart: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (positionals.length > 2) {
    throw new Error(`Expected IN and OUT, but got ${positionals.length} paths. Quote a path that has spaces.`);
  }
  if (values.chart !== undefined && !/\.svg$/i.test(values.chart)) {
    throw new Error(`--chart must name an .svg file, not "${values.chart}"`);
  }

  // make passes an empty string for a folder that was not given.
  const [given, givenOutput] = positionals;
  const input = given ? resolve(given) : path.join(__dirname, '../sample-png');
  const defaultOutput = given ? `${input}-webp` : path.join(__dirname, '../sample-webp');
  return {
    help: values.help,
    samples: !given,
    input,
    output: givenOutput ? resolve(givenOutput) : defaultOutput,
    chart: values.chart && resolve(values.chart),
    lossless: values.lossless,
    // The folder of converted samples is this program's own.
    overwrite: values.overwrite || (!given && !givenOutput),
    ...parseConcurrency(values.concurrency),
  };
}

/** @param {string} text */
function parseConcurrency(text) {
  if (text === 'auto') {
    const max = Math.min(Math.max(16, 2 * availableParallelism()), MAX_THREADS);
    return { concurrency: { min: 1, max }, threads: max };
  }
  const count = Number(text);
  if (!Number.isInteger(count) || count < 1 || count > MAX_THREADS) {
    throw new Error(`--concurrency must be auto or a whole number from 1 to ${MAX_THREADS}, not "${text}"`);
  }
  return { concurrency: count, threads: count };
}

/**
 * Most shells leave the tilde in `make run IN=~/Pictures` as it is.
 * @param {string} given
 */
function resolve(given) {
  return path.resolve(given.replace(/^~(?=\/|$)/, homedir));
}

module.exports = { USAGE, parseOptions };
