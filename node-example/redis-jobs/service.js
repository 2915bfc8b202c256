// A stand-in for someone else's HTTP service, on a thread of its own. It works on 32 calls at a time, and the rest wait.
const { once } = require('node:events');
const { createServer } = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { Worker, parentPort } = require('node:worker_threads');
const { Scheduler } = require('golanes');

const CAPACITY = 32;
const CALL_MS = 5;

/** @param {import('node:worker_threads').MessagePort} parent */
function serve(parent) {
  const backend = new Scheduler(CAPACITY);
  const paths = new Set();
  let open = 0;
  let most = 0;
  const server = createServer(async (request, response) => {
    most = Math.max(most, ++open);
    await backend.add(() => sleep(CALL_MS));
    open--;
    paths.add(request.url);
    response.end('ok');
  });
  server.listen(0, '127.0.0.1', () => parent.postMessage(server.address()));
  parent.on('message', () => parent.postMessage({ answered: paths.size, most }));
}

async function startService() {
  const worker = new Worker(__filename);
  const [{ address, port }] = await once(worker, 'message');
  return {
    url: `http://${address}:${port}`,
    /** @returns {Promise<{ answered: number, most: number }>} Different calls answered, and the most open at once. */
    async counts() {
      worker.postMessage('counts');
      const [counts] = await once(worker, 'message');
      return counts;
    },
    stop: () => worker.terminate(),
  };
}

if (require.main === module && parentPort) serve(parentPort);

module.exports = { startService };
