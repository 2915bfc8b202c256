const { parseArgs } = require('node:util');
const { crawl } = require('./crawl.js');
const { pageUrl } = require('./page.js');
const { serveSampleSite } = require('./sample-site.js');

const USAGE = `Usage: node cli.js [URL] [options]

Fetches the pages of one site and reports its dead links. With no URL, it serves a sample site and crawls that.

  --depth N        How many links to follow from URL (default 2)
  --concurrency N  Requests at a time, for each host (default 2)
  --rate N         Requests a second, for each host (default 10)`;

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      depth: { type: 'string', default: '2' },
      concurrency: { type: 'string', default: '2' },
      rate: { type: 'string', default: '10' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return console.log(USAGE);
  if (positionals.length > 1) throw new Error(`Expected one URL, but got ${positionals.length}`);
  const limits = {
    depth: wholeNumber('--depth', values.depth, 0),
    concurrency: wholeNumber('--concurrency', values.concurrency, 1),
    rate: wholeNumber('--rate', values.rate, 1),
  };

  const sample = positionals.length === 0 ? await serveSampleSite() : undefined;
  const start = pageUrl(sample?.url ?? positionals[0]);
  if (!start) throw new Error(`The URL must begin with http:// or https://, unlike "${positionals[0]}"`);
  const pages = await crawl(start, limits, (page) => console.log(describe(page)));
  sample?.close();

  const fetched = pages.filter((page) => !page.error && !page.redirect).length;
  console.log(`Fetched: ${fetched}. Dead links: ${pages.filter((page) => page.error).length}.`);
  if (fetched === 0) process.exitCode = 1;
}

/** @param {import('./crawl.js').Page} page */
function describe({ url, from, status, redirect, error }) {
  if (!error) return `${status}  ${url}${redirect ? ` -> ${redirect}` : ''}`;
  // fetch says only that it failed, and keeps the reason in `cause`.
  const { message, code } = /** @type {NodeJS.ErrnoException} */ (error.cause ?? error);
  return `dead ${url} (${message || code})${from ? `, linked from ${from}` : ''}`;
}

/**
 * @param {string} option
 * @param {string} text
 * @param {number} least
 */
function wholeNumber(option, text, least) {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new Error(`${option} must be a whole number from ${least}, not "${text}"`);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
