import * as report from '../node_modules/golanes/dist/report.js';
import * as golanes from '../node_modules/golanes/dist/web.js';
import { scenario } from '../scenario.js';

globalThis.found = scenario(golanes, report);
