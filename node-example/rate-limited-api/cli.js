const { connect } = require('./client.js');
const { serveApi } = require('./server.js');

/** A second stands for the minute of a real API. */
const LIMITS = { requests: 20, tokens: 4000, interval: 1000 };

/**
 * Sends all the prompts at once to a fresh server, and prints what the server saw.
 * @param {string} label
 * @param {string[]} prompts
 */
async function run(label, prompts) {
  const api = await serveApi(LIMITS);
  try {
    const client = await connect(api.url);
    await Promise.all(prompts.map(client.complete));
  } finally {
    api.close();
  }
  const { accepted, refused, requestShare, tokenShare } = api.usage();
  console.log(
    `${label}: ${accepted} calls answered, ${refused} refused.`,
    `Allowance used: ${percent(requestShare)} of requests, ${percent(tokenShare)} of tokens.`,
  );
}

/** @param {number} share */
function percent(share) {
  return `${Math.round(100 * share)}%`;
}

/**
 * @param {number} count
 * @param {number} words The average in a prompt.
 */
function prompts(count, words) {
  return Array.from({ length: count }, (_, index) => 'why '.repeat(words * (0.5 + (index % 5) / 4)));
}

async function main() {
  console.log(`The server allows ${LIMITS.requests} requests and ${LIMITS.tokens} tokens in any second.`);
  await run('Short prompts', prompts(60, 40));
  await run('Long prompts', prompts(30, 400));
}

main();
