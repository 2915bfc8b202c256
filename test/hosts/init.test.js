import assert from 'node:assert/strict';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { serve } from './browser.js';
import { createProject, runScript } from './project.js';

// With the package's own copies gone, a task can run only if init() has loaded the module.
const project = await createProject();
const dist = join(project, 'node_modules/golanes/dist');
renameSync(join(dist, 'golanes.wasm'), join(project, 'elsewhere.wasm'));
rmSync(join(dist, 'inline.js'));

const init = (...sources) => runScript(project, 'node/init.js', ...sources);

for (const source of ['path', 'URL', 'href', 'Buffer', 'ArrayBuffer', 'Module']) {
  test(`init(${source}) loads the module`, async () => assert.deepEqual(await init(source), ['loaded', 'ran']));
}

test('init() downloads from an http URL', async (t) => {
  const { origin } = await serve(t, project);
  assert.deepEqual(await init(`${origin}/elsewhere.wasm`), ['loaded', 'ran']);
});

test('with no module to be found, init() and the tasks reject with the cure', async () => {
  for (const message of await init('nothing')) assert.match(message, /Pass init\(\) .*golanes\/golanes\.wasm/);
});

test('a source that is given while a failing one loads gets its own try', async () => {
  const [first, ...rest] = await init('missing', 'path');
  assert.match(first, /missing\.wasm/);
  assert.deepEqual(rest, ['loaded', 'ran']);
});

test('once a source has loaded, later ones are not read', async () => {
  assert.deepEqual(await init('path', 'missing', 'nothing'), ['loaded', 'loaded', 'loaded', 'ran']);
});
