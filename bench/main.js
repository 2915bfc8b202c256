// Runs every suite, or those named: make bench ONLY="core limits".
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const folder = fileURLToPath(new URL('suites/', import.meta.url));
const all = readdirSync(folder).map((file) => file.replace(/\.js$/, ''));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = chosen.filter((name) => !all.includes(name));
if (unknown.length > 0) {
  console.error(`No suite is called ${unknown.join(' or ')}. There are: ${all.join(', ')}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model.trim()}`);
for (const name of chosen) {
  console.log(`\n## ${name}\n`);
  execFileSync(process.execPath, [`${folder}${name}.js`], { stdio: 'inherit' });
}
