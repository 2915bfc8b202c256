const { OverloadError, Scheduler } = require('golanes');
const { countTokens } = require('./server.js');

/** The server counts a call when it arrives. One that was slow on its way is counted closer to those after it. */
const JITTER_MS = 50;

/**
 * A client that keeps to the API's limits, however many calls are made at once.
 * @param {string} url
 */
async function connect(url) {
  const limits = /** @type {import('./server.js').Limits} */ (await (await fetch(url)).json());
  const interval = limits.interval + JITTER_MS;
  const scheduler = new Scheduler({
    concurrency: 8,
    rate: [
      { limit: limits.requests, interval },
      { limit: limits.tokens, interval, counts: 'cost' },
    ],
    timeout: 10_000,
    // Something else may be spending the same allowance.
    retry: { retries: 5, when: (error) => error instanceof OverloadError },
  });

  /** @param {string} prompt */
  function complete(prompt) {
    return scheduler.add(
      async ({ signal }) => {
        const response = await fetch(url, { method: 'POST', body: prompt, signal });
        const answer = await response.text();
        if (response.status === 429) throw OverloadError.from(response);
        if (!response.ok) throw new Error(`The API answered with status ${response.status}`);
        return answer;
      },
      { cost: countTokens(prompt) },
    );
  }

  return { complete, scheduler };
}

module.exports = { connect };
