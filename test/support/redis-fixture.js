import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import FakeTimers from '@sinonjs/fake-timers';
import { consume } from 'golanes/redis';
import Redis from 'ioredis';
import { createClient } from 'redis';

export const ignore = () => {};
export const range = (length) => Array.from({ length }, (_, n) => n);

async function nodeRedis(url, options) {
  const client = createClient({ url, ...options });
  await client.connect();
  return client;
}

/** Left connecting, as its users leave it. */
const ioredis = async (url, options) => new Redis(url, options);

export const CLIENTS = {
  'redis, RESP2': (url, options) => nodeRedis(url, { RESP: 2, ...options }),
  'redis, RESP3': (url, options) => nodeRedis(url, { RESP: 3, ...options }),
  'ioredis, RESP2': (url, options) => ioredis(url, { protocol: 2, ...options }),
  'ioredis, RESP3': (url, options) => ioredis(url, { protocol: 3, replyMapping: 'resp3', ...options }),
};

export function disconnect(client) {
  if (client.isOpen !== false) return client.destroy ? client.destroy() : client.disconnect();
}

/** Redis keeps the time in these tests, so they wait for a state rather than move a clock. */
export async function until(condition, ms = 30_000) {
  const deadline = Date.now() + ms;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `never came true: ${condition}`);
    await sleep(10);
  }
}

/** Without its periodic round, a consumer reads only when something wakes it. */
export function stopUpkeep(t) {
  const clock = FakeTimers.install({ toFake: ['setInterval', 'clearInterval'] });
  t.after(() => clock.uninstall());
}

export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

const toObject = (flat) => Object.fromEntries(range(flat.length / 2).map((i) => flat.slice(2 * i, 2 * i + 2)));

let streams = 0;

/** A stream for one test, with ways to fill, consume and inspect it. All that it starts ends with the test. */
export function fixture(t, server, kind = 'redis, RESP3') {
  const stream = `jobs${streams++}`;
  const group = 'workers';
  const admin = new Redis(server.url, { protocol: 2, retryStrategy: () => 20, maxRetriesPerRequest: null });
  admin.on('error', ignore);
  const cleanUps = [() => admin.disconnect()];
  t.after(async () => {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  });

  const f = {
    stream,
    group,
    admin,
    errors: [],
    add: (...fields) => admin.xadd(stream, '*', ...fields),
    /** Adds entries whose field `n` counts from 0. */
    fill: (count) =>
      admin.eval("for n = 0, ARGV[1] - 1 do redis.call('XADD', KEYS[1], '*', 'n', n) end", 1, stream, count),
    pending: async () => (await admin.xpending(stream, group))[0],
    consumers: async () => (await admin.xinfo('CONSUMERS', stream, group)).map(toObject),
    dead: async () => (await admin.xrange(`${stream}:dead`, '-', '+')).map(([, fields]) => toObject(fields)),
    async drained() {
      const [info] = (await admin.xinfo('GROUPS', stream)).map(toObject);
      return (
        info.pending === 0 &&
        (await admin.xrange(stream, `(${info['last-delivered-id']}`, '+', 'COUNT', 1)).length === 0
      );
    },
    blocked: async () => (await admin.client('LIST')).match(/flags=b/g)?.length ?? 0,
    async calls(command) {
      const stats = await admin.info('commandstats');
      return Number(new RegExp(`cmdstat_${command}:calls=(\\d+)`).exec(stats)?.[1] ?? 0);
    },
    /** Reads entries as a consumer that then dies. */
    async strand(count) {
      await admin.xgroup('CREATE', stream, group, 0).catch(ignore);
      await admin.xreadgroup('GROUP', group, 'departed', 'COUNT', count, 'STREAMS', stream, '>');
    },
    async connect(options, url = server.url) {
      const client = await CLIENTS[kind](url, options);
      cleanUps.push(() => disconnect(client));
      return client;
    },
    async consume(handler, options, client) {
      const onError = (error, entry) => f.errors.push({ error, entry });
      const consumer = await consume(client ?? (await f.connect()), handler, { stream, group, onError, ...options });
      cleanUps.push(() => {
        consumer.scheduler.close({ abort: true });
        return Promise.race([consumer.close().catch(ignore), sleep(2000, undefined, { ref: false })]);
      });
      return consumer;
    },
    /** Starts redis-worker.js, and collects the `n` of each entry that it handles. */
    async spawn(job, options, clientKind = kind) {
      const settings = { url: server.url, kind: clientKind, job, options: { stream, group, ...options } };
      const child = fork(new URL('redis-worker.js', import.meta.url), [JSON.stringify(settings)], {
        execArgv: [],
        stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
      });
      cleanUps.push(() => child.kill('SIGKILL'));
      const worker = { child, handled: [], ended: once(child, 'close') };
      let rest = '';
      child.stdout.on('data', (text) => {
        const lines = (rest + text).split('\n');
        rest = lines.pop();
        for (const line of lines) worker.handled.push(Number(line));
      });
      await Promise.race([once(child, 'message'), worker.ended]);
      return worker;
    },
  };
  return f;
}
