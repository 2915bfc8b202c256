import assert from 'node:assert/strict';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import * as esbuild from 'esbuild';
import webpack from 'webpack';
import { launchChromium } from '../support/chromium.js';
import { assertOneSmallDownload, visit } from './browser.js';
import { createProject, run, runNode, SCENARIO, scratch, tool } from './project.js';

const project = await createProject();
const browser = await launchChromium();
after(() => browser.close());

// Each build says only what to bundle, for where, and where to put it.

async function withEsbuild(entry, outfile, options) {
  const { warnings } = await esbuild.build({
    entryPoints: [join(project, entry)],
    outfile,
    bundle: true,
    minify: true,
    ...options,
  });
  assert.deepEqual(warnings, []);
}

async function withWebpack(entry, path, filename, target) {
  const stats = await promisify(webpack)({
    mode: 'production',
    context: project,
    entry,
    target,
    output: { path, filename },
  });
  const { errors, warnings } = stats.toJson({ all: false, errors: true, warnings: true });
  // Its advice on bundles past 244 KiB is expected.
  const unexpected = warnings.filter(({ message }) => !/size limit|performance recommendations/.test(message));
  assert.deepEqual([...errors, ...unexpected], []);
}

const withVite = (...args) => run(project, [process.execPath, tool('vite'), 'build', ...args]);

const FOR_BROWSERS = {
  Vite: (out) => withVite('browser', '--outDir', out),
  'Vite, with the tasks in a Web Worker,': (out) => withVite('vite-worker', '--outDir', out),
  webpack: (out) => withWebpack('./browser/app.js', out, 'app.js'),
  'webpack, from require and import together,': (out) => withWebpack('./browser/app.cjs', out, 'app.js'),
  esbuild: (out) => withEsbuild('browser/app.js', join(out, 'app.js')),
  'esbuild, from require and import together,': (out) => withEsbuild('browser/app.cjs', join(out, 'app.js')),
  'esbuild, with conditions of its own,': (out) =>
    withEsbuild('browser/app.js', join(out, 'app.js'), { conditions: ['production'] }),
};

for (const [name, build] of Object.entries(FOR_BROWSERS)) {
  test(`${name} builds for the browser`, async (t) => {
    const out = scratch();
    copyFileSync(join(project, 'browser/index.html'), join(out, 'index.html'));
    await build(out);
    const { page, requests, problems } = await visit(t, browser, out, 'index.html');
    assert.deepEqual(await page.evaluate(() => globalThis.found), SCENARIO);
    assert.deepEqual(problems, []);
    assertOneSmallDownload(requests);
  });
}

const forNode = (options) => (out, file) =>
  withEsbuild('node/main.js', join(out, file), { platform: 'node', ...options });

const FOR_NODE = [
  ['esbuild', 'app.cjs', forNode()],
  ['esbuild', 'app.mjs', forNode({ format: 'esm' })],
  ['esbuild, with conditions of its own,', 'app.cjs', forNode({ conditions: ['production'] })],
  ['esbuild, for no platform,', 'app.mjs', forNode({ platform: 'neutral', external: ['node:*'] })],
  ['webpack', 'app.cjs', (out, file) => withWebpack('./node/main.js', out, file, 'node')],
];

for (const [name, file, build] of FOR_NODE) {
  test(`${name} builds an ${file} that runs in Node on its own`, async () => {
    const [out, elsewhere] = [scratch(), scratch()];
    await build(out, file);
    copyFileSync(join(out, file), join(elsewhere, file));
    assert.deepEqual(await runNode(elsewhere, [file]), { ...SCENARIO, contexts: ['a', 'b'] });
  });
}

test("a bundle does not take another version's module that lies beside it", async () => {
  const out = scratch();
  await forNode({ conditions: ['production'] })(out, 'app.cjs');
  writeFileSync(join(out, 'golanes.wasm'), '\0asm\x01\0\0\0');
  assert.deepEqual(await runNode(out, ['app.cjs']), { ...SCENARIO, contexts: ['a', 'b'] });
});
