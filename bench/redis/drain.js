// Drains a backlog with empty handlers, and prints the jobs a second and the memory used, as JSON.
// Usage: node --expose-gc drain.js golanes|bullmq PORT NAME JOBS
import Redis from 'ioredis';

const CONCURRENCY = 20;
const [library, port, name, jobs] = process.argv.slice(2);
const connection = new Redis({ host: '127.0.0.1', port: Number(port), maxRetriesPerRequest: null });

/** Each loads its library, and gives a function that starts a consumer. */
const LIBRARIES = {
  async golanes() {
    const { consume } = await import('golanes/redis');
    return (handler) => consume(connection, handler, { stream: name, group: 'workers', concurrency: CONCURRENCY });
  },
  async bullmq() {
    const { Worker } = await import('bullmq');
    return (handler) => new Worker(name, handler, { connection, concurrency: CONCURRENCY });
  },
};

const start = await LIBRARIES[library]();
await connection.ping();

// Sampled, because the system's own high-water mark starts at that of the parent process.
let peak = 0;
setInterval(() => {
  peak = Math.max(peak, process.memoryUsage.rss());
}, 20).unref();

let left = Number(jobs);
let finish;
const finished = new Promise((resolve) => {
  finish = resolve;
});
const began = performance.now();
const consumer = await start(async () => {
  if (--left === 0) finish();
});
await finished;
await consumer.close();
const perSecond = (1000 * Number(jobs)) / (performance.now() - began);

globalThis.gc();
console.log(JSON.stringify({ perSecond, peak, heap: process.memoryUsage().heapUsed }));
connection.disconnect();
