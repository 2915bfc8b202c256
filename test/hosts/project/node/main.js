import { AsyncLocalStorage } from 'node:async_hooks';
import * as golanes from 'golanes';
import * as report from 'golanes/report';
import { scenario } from '../scenario.js';

const storage = new AsyncLocalStorage();
const scheduler = new golanes.Scheduler(1);
const readBack = (value) => storage.run(value, () => scheduler.add(() => storage.getStore()));

Promise.all([scenario(golanes, report), Promise.all(['a', 'b'].map(readBack))]).then(([found, contexts]) =>
  console.log(JSON.stringify({ ...found, contexts })),
);
