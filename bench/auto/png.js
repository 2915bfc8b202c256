import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { figure, median, printHead, printRow } from '../harness.js';

const TURNS = 3;
const example = (path) => fileURLToPath(new URL(`../../node-example/${path}`, import.meta.url));
const cli = (...args) => execFileSync(process.execPath, [example('png-to-webp/cli.js'), ...args]);

function secondsAt(concurrency) {
  const output = mkdtempSync(join(tmpdir(), 'golanes-bench-'));
  try {
    const start = performance.now();
    cli(example('sample-png'), output, '--concurrency', concurrency);
    return (performance.now() - start) / 1000;
  } finally {
    rmSync(output, { recursive: true });
  }
}

/** Prints a table of the PNG example's time at several limits. */
export function compareConversions() {
  cli(); // generates the samples
  const cores = availableParallelism();
  const limits = [cores, 2 * cores, 'auto'];
  const turns = Array.from({ length: TURNS }, () => limits.map(secondsAt));
  const times = limits.map((_, i) => median(turns.map((turn) => turn[i])));

  console.log(`200 PNG files to WebP on ${cores} cores\n`);
  printHead('--concurrency', 'Seconds', "auto's speed over this");
  for (const [i, limit] of limits.entries())
    printRow(limit, figure(times[i]), `${(times[i] / times.at(-1)).toFixed(2)}x`);
}
