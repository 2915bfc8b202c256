import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const found = {};
for (const name of ['golanes', 'golanes/report', 'golanes/redis']) {
  found[name] = { import: Object.keys(await import(name)).sort(), require: Object.keys(require(name)).sort() };
}
const imported = await import('golanes');
found.shared = found.golanes.import.filter((name) => imported[name] === require('golanes')[name]);
found.moduleIsValid = WebAssembly.validate(readFileSync(require.resolve('golanes/golanes.wasm')));
console.log(JSON.stringify(found));
