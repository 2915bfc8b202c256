// Makes calls to a server of its own, and prints what they took: node client.js JOB_AS_JSON.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { Scheduler } from 'golanes';
import pLimit from 'p-limit';

const { workers, latency, timeout, calls, limit } = JSON.parse(process.argv[2]);
const server = fork(new URL('server.js', import.meta.url), [workers, latency]);
const [port] = await once(server, 'message');
const agent = new Agent({ keepAlive: true });

let succeeded = 0;
let waited = 0;

async function call(signal) {
  const start = performance.now();
  await new Promise((resolve, reject) => {
    const onResponse = (response) => response.on('end', resolve).on('error', reject).resume();
    get({ host: '127.0.0.1', port, agent, signal }, onResponse).on('error', reject);
  });
  succeeded++;
  waited += performance.now() - start;
}

async function callWithTimeout() {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), timeout);
  await call(controller.signal).catch(() => {});
  clearTimeout(timer);
}

const items = Array.from({ length: calls });
const start = performance.now();
if (limit === 'auto') {
  const scheduler = new Scheduler({ concurrency: 'auto', timeout });
  await scheduler.each(items, (_item, _index, task) => call(task.signal), { onError() {} });
} else if (limit === 'none') {
  await Promise.all(items.map(callWithTimeout));
} else {
  await pLimit(limit).map(items, callWithTimeout);
}
const seconds = (performance.now() - start) / 1000;

console.log(
  JSON.stringify({
    calls,
    limit,
    seconds,
    rate: succeeded / seconds,
    failed: calls - succeeded,
    latency: waited / succeeded,
  }),
);
agent.destroy();
server.disconnect();
