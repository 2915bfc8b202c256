const { setTimeout: sleep } = require('node:timers/promises');
const { Scheduler } = require('golanes');

const scheduler = new Scheduler(2);

[1000, 500, 300, 400].forEach((ms, index) => {
  scheduler.add(() => sleep(ms)).then(() => console.log(index + 1)); // 2 3 1 4
});

scheduler.idle().then(() => console.log(scheduler.lanes())); // [ [ 0 ], [ 1, 2, 3 ] ]
