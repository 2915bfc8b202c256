const { Scheduler } = require('golanes');
const { DeadLink, fetchPage } = require('./page.js');

const MAX_REDIRECTS = 20;

/**
 * @typedef {object} Page
 * @property {string} url
 * @property {string | undefined} from The page that first led to it.
 * @property {number} depth The fewest links from the start, as far as is known.
 * @property {number} hops The redirects in a row that led to it.
 * @property {string[]} links
 * @property {number} [status]
 * @property {string} [redirect]
 * @property {Error} [error]
 */

/**
 * Fetches each page of a site that is within `depth` links of `start`, once.
 * @param {string} start
 * @param {{ depth: number, concurrency: number, rate: number }} limits The last two are for each host.
 * @param {(page: Page) => void} report Hears of each page when it has been fetched, or has failed for good.
 * @returns {Promise<Page[]>}
 */
function crawl(start, limits, report) {
  const scheduler = new Scheduler({
    concurrency: Infinity,
    perKey: { concurrency: limits.concurrency, rate: { limit: limits.rate, interval: 1000 } },
    timeout: 15_000,
    retry: { retries: 3, when: (error) => !(error instanceof DeadLink) },
  });
  const site = siteOf(start);
  /** @type {Map<string | number | undefined, Page>} */
  const pages = new Map();

  /**
   * @param {string} url
   * @param {Pick<Page, 'from' | 'depth' | 'hops'>} route
   */
  function visit(url, route) {
    if (route.depth > limits.depth || siteOf(url) !== site) return;
    const known = pages.get(url);
    if (known === undefined) {
      const page = { url, links: [], ...route };
      pages.set(url, page);
      // Not awaited: this runs in a task, which would hold its lane while it waited for one.
      scheduler.submit((task) => load(page, task.signal), { name: url, key: new URL(url).host });
    } else if (route.depth < known.depth) {
      // A slow page has shown a shorter way here, which brings more pages within reach.
      known.depth = route.depth;
      follow(known);
    }
  }

  /**
   * @param {Page} page
   * @param {AbortSignal} signal
   */
  async function load(page, signal) {
    const answer = await fetchPage(page.url, signal);
    if (answer.redirect && page.hops >= MAX_REDIRECTS) throw new DeadLink('too many redirects');
    for (let next = answer.redirect; next; next = pages.get(next)?.redirect) {
      if (next === page.url) throw new DeadLink('a loop of redirects');
    }
    report(Object.assign(page, answer));
    follow(page);
  }

  /** @param {Page} page */
  function follow({ url, depth, hops, links, redirect }) {
    if (redirect) visit(redirect, { from: url, depth, hops: hops + 1 });
    for (const link of links) visit(link, { from: url, depth: depth + 1, hops: 0 });
  }

  scheduler.on('taskError', (error, { name }) => {
    report(Object.assign(/** @type {Page} */ (pages.get(name)), { error }));
  });
  return new Promise((resolve) => {
    // A task submits its links before it ends, so the scheduler is empty only when the crawl is over.
    scheduler.on('empty', () => resolve([...pages.values()]));
    visit(start, { from: undefined, depth: 0, hops: 0 });
  });
}

/**
 * A site is a host and port, with or without `www.`, over HTTP or HTTPS.
 * @param {string} url
 */
function siteOf(url) {
  return new URL(url).host.replace(/^www\./, '');
}

module.exports = { crawl };
