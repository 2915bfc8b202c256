const { text } = require('node:stream/consumers');
const { serve } = require('../serve.js');

/** @typedef {{ requests: number, tokens: number, interval: number }} Limits */

/**
 * The API's published rule.
 * @param {string} prompt
 */
function countTokens(prompt) {
  return Math.ceil(prompt.length / 4);
}

/**
 * An API that answers a prompt in capitals, and refuses a call that would put any `interval` over either limit.
 * A GET gives the limits, and is free.
 * @param {Limits} limits
 */
async function serveApi(limits) {
  /** @type {{ at: number, tokens: number }[]} */
  const accepted = [];
  let refused = 0;

  const server = await serve(async (request, response) => {
    if (request.method === 'GET') return response.end(JSON.stringify(limits));
    const prompt = await text(request).catch(() => undefined);
    if (prompt === undefined) return;

    const call = { at: performance.now(), tokens: countTokens(prompt) };
    if (call.tokens > limits.tokens) return response.writeHead(413).end();
    const recent = accepted.slice(-limits.requests).filter(({ at }) => call.at - at < limits.interval);
    if (recent.length === limits.requests || totalTokens(recent) + call.tokens > limits.tokens) {
      refused++;
      const seconds = Math.ceil((recent[0].at + limits.interval - call.at) / 1000);
      return response.writeHead(429, { 'retry-after': String(seconds) }).end();
    }
    accepted.push(call);
    response.end(prompt.toUpperCase());
  });

  /** The shares are of what the limits allowed, from the first call until an interval after the last. */
  function usage() {
    const span = (accepted.at(-1)?.at ?? 0) - (accepted.at(0)?.at ?? 0);
    const intervals = span / limits.interval + 1;
    return {
      accepted: accepted.length,
      refused,
      requestShare: accepted.length / (intervals * limits.requests),
      tokenShare: totalTokens(accepted) / (intervals * limits.tokens),
    };
  }

  return { ...server, usage };
}

/** @param {{ tokens: number }[]} calls */
function totalTokens(calls) {
  return calls.reduce((sum, call) => sum + call.tokens, 0);
}

module.exports = { countTokens, serveApi };
