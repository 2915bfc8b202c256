const golanes = require('golanes');
const report = require('golanes/report');

import('../scenario.js').then(async ({ scenario }) => console.log(JSON.stringify(await scenario(golanes, report))));
