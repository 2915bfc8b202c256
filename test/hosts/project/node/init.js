// Calls init() with each source named on the command line, all at once, and prints how each call ended.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { init, Scheduler } from 'golanes';

const url = new URL('../elsewhere.wasm', import.meta.url);
const SOURCES = {
  nothing: () => undefined,
  path: () => fileURLToPath(url),
  URL: () => url,
  href: () => url.href,
  Buffer: () => readFileSync(url),
  ArrayBuffer: () => new Uint8Array(readFileSync(url)).buffer,
  Module: () => new WebAssembly.Module(readFileSync(url)),
  missing: () => 'missing.wasm',
};

const calls = process.argv.slice(2).map((name) => init(name in SOURCES ? SOURCES[name]() : name));
const ends = (await Promise.allSettled(calls)).map(({ reason }) => reason?.message ?? 'loaded');
console.log(JSON.stringify([...ends, await new Scheduler().add(() => 'ran').catch((error) => error.message)]));
