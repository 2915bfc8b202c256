export { init } from './bridge/loader.js';
export { OverloadError } from './overload.js';
export { Scheduler } from './scheduler.js';
