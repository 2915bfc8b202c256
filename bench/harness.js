import { execFileSync } from 'node:child_process';

const { BASELINE, TURNS = 3 } = process.env;
const AS_BASELINE = ['--import', import.meta.resolve('./baseline.js')];

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
export const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);

export function printHead(...cells) {
  printRow(...cells);
  printRow(...cells.map(() => '---'));
}

const run = (...args) => Number(execFileSync(process.execPath, ['--expose-gc', ...args], { stdio: 'pipe' }));

/** An older checkout may lack the call that a row times. */
function runBaseline(suite, row) {
  try {
    return run(...AS_BASELINE, suite, row, 'golanes');
  } catch {
    return NaN;
  }
}

/**
 * Measures each library of each row in a process of its own, in turns, and calls print(row, medians).
 * Rows are { [row]: { [library]: async () => number } }. The suite's own file is run again as the child.
 * A suite's first argument, if any, picks the rows whose names contain it.
 */
export async function measure(rows, { head, print }) {
  const [suite, filter = '', library] = process.argv.slice(1);
  if (library !== undefined) return console.log(await rows[filter][library]());

  printHead(...head);
  for (const row of Object.keys(rows).filter((name) => name.includes(filter))) {
    const names = Object.keys(rows[row]);
    if (BASELINE && names[0] === 'golanes') names.splice(1, 0, 'baseline');
    const samples = names.map((name) => [name, []]);
    for (let turn = 0; turn < TURNS; turn++) {
      for (const [name, values] of samples) {
        values.push(name === 'baseline' ? runBaseline(suite, row) : run(suite, row, name));
      }
    }
    print(row, Object.fromEntries(samples.map(([name, values]) => [name, median(values)])));
  }
}

/** Prints golanes beside its peers, for figures of which less is better. */
export function compare(rows, unit = 'ns a task') {
  return measure(rows, {
    head: ['Case', `golanes, ${unit}`, "Peers, and their figure over golanes' (above 1x, golanes wins)"],
    print(row, { golanes, ...peers }) {
      const cells = Object.entries(peers)
        .filter(([, value]) => value > 0)
        .map(([name, value]) => `${name} ${figure(value)} (${(value / golanes).toFixed(2)}x)`);
      printRow(row, figure(golanes), cells.join(', ') || 'none');
    },
  });
}

/**
 * A measurement of job(tasks) in nanoseconds a task: the median of three runs, or one run of a million tasks or more,
 * after a smaller run to warm up.
 */
export const perTask = (tasks, job) => async () => {
  await job(Math.min(tasks, 20_000));
  const times = [];
  for (let run = 0; run < (tasks < 1e6 ? 3 : 1); run++) {
    globalThis.gc();
    const start = performance.now();
    await job(tasks);
    times.push(performance.now() - start);
  }
  return (median(times) * 1e6) / tasks;
};

/** Gives each library of a row the same shape of job. */
export const forEach = (libraries, shape) =>
  Object.fromEntries(Object.entries(libraries).map(([name, library]) => [name, shape(library)]));
