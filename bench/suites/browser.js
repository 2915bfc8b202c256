// golanes beside p-limit in Chromium, each minified and served gzipped on loopback.
// Every sample has a new browser context, and so its own process and an empty cache.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { launchChromium } from '../../test/support/chromium.js';
import { figure, median, printHead, printRow } from '../harness.js';

const LIBRARIES = ['golanes', 'p-limit'];
const TURNS = 5;
const ROWS = [
  ['Time to the first task', 'ms', 'firstTask'],
  ['`add`, 200,000 at once', 'ns a task', 'costPerTask', 'atOnce'],
  ['`add`, waves of 1,000', 'ns a task', 'costPerTask', 'waves'],
  ['`await add`, one at a time', 'ns a task', 'costPerTask', 'oneAtATime'],
];

async function bundle() {
  const { outputFiles } = await build({
    absWorkingDir: fileURLToPath(new URL('../browser', import.meta.url)),
    entryPoints: [...LIBRARIES, 'measures'].map((name) => `./${name}.js`),
    outdir: '.',
    write: false,
    bundle: true,
    minify: true,
    format: 'esm',
    // The checkout's tsconfig.json would point `golanes` at its sources.
    tsconfigRaw: {},
  });
  return new Map(outputFiles.map(({ path, contents }) => [`/${basename(path)}`, gzipSync(contents)]));
}

async function serve(files) {
  const server = createServer(({ url }, response) => {
    if (!files.has(url)) return response.writeHead(200, { 'content-type': 'text/html' }).end();
    response.writeHead(200, { 'content-type': 'text/javascript', 'content-encoding': 'gzip' }).end(files.get(url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

async function sample(library, measure, work) {
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const value = await page.evaluate(
    async ([measure, ...args]) => (await import('/measures.js'))[measure](...args),
    [measure, `/${library}.js`, work],
  );
  await page.close();
  return value;
}

function printPair(name, unit, [ours, theirs]) {
  printRow(name, `${figure(ours)} ${unit}`, `${figure(theirs)} ${unit}`, `${(theirs / ours).toPrecision(2)}x`);
}

const files = await bundle();
const server = await serve(files);
const browser = await launchChromium();
try {
  console.log(`Chromium ${browser.version()}, instant tasks on 10 lanes, the median of ${TURNS} turns\n`);
  printHead('Case', 'golanes', 'p-limit', "p-limit's figure over golanes' (above 1x, golanes wins)");
  const kilobytes = LIBRARIES.map((library) => files.get(`/${library}.js`).length / 1000);
  printPair('Download, gzipped', 'KB', kilobytes);
  for (const [name, unit, measure, work] of ROWS) {
    const samples = LIBRARIES.map(() => []);
    for (let turn = 0; turn < TURNS; turn++) {
      for (const [i, library] of LIBRARIES.entries()) samples[i].push(await sample(library, measure, work));
    }
    printPair(name, unit, samples.map(median));
  }
} finally {
  await browser.close();
  server.close();
}
