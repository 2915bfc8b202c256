const { scenario } = require('../scenario.js');

globalThis.found = import('golanes').then(({ Scheduler }) => {
  const golanes = require('golanes');
  if (golanes.Scheduler !== Scheduler) throw new Error('require and import gave different classes');
  return scenario(golanes, require('golanes/report'));
});
