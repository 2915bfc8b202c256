import { readFileSync } from 'node:fs';
import { beside } from '../other-go/beside.js';
import './empty.cjs';

const found = await beside(() => import('golanes'), readFileSync('other-go/main.wasm'), process.argv[2] === 'before');
console.log(JSON.stringify(found));
