import * as golanes from 'golanes';
import * as report from 'golanes/report';
import { scenario } from '../scenario.js';

globalThis.found = scenario(golanes, report);
