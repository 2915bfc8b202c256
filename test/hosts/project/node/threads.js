import { once } from 'node:events';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import * as golanes from 'golanes';
import * as report from 'golanes/report';
import { scenario } from '../scenario.js';

if (isMainThread) {
  const inThread = async () => (await once(new Worker(new URL(import.meta.url)), 'message'))[0];
  console.log(JSON.stringify(await new golanes.Scheduler(2).map([0, 1], inThread)));
} else {
  parentPort.postMessage(await scenario(golanes, report));
}
