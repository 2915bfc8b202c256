// Fake timers that are on while golanes loads, and are then taken away.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const clock = require(process.argv[2]).install();
const golanes = require('golanes');
await new golanes.Scheduler().add(() => {});
clock.uninstall();

const { scenario } = await import('../scenario.js');
console.log(JSON.stringify(await scenario(golanes, require('golanes/report'))));
