import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { buildOtherGo, createProject, runNode, runScript, SCENARIO } from './project.js';

const project = await createProject();
await buildOtherGo(project);

test('by import, and tasks keep their AsyncLocalStorage context', async () => {
  assert.deepEqual(await runScript(project, 'node/main.js'), { ...SCENARIO, contexts: ['a', 'b'] });
});

test('by require', async () => {
  assert.deepEqual(await runScript(project, 'node/main.cjs'), SCENARIO);
});

test('in worker threads, which then end by themselves', async () => {
  assert.deepEqual(await runScript(project, 'node/threads.js'), [SCENARIO, SCENARIO]);
});

for (const when of ['before', 'after']) {
  test(`it changes no global, and works beside a Go program that starts ${when} it`, async () => {
    assert.deepEqual(await runScript(project, 'node/beside.js', when), { changed: [], doubled: [2, 4, 6] });
  });
}

test('it holds on to no fake timer that was there while it loaded', async () => {
  const fakeTimers = createRequire(import.meta.url).resolve('@sinonjs/fake-timers');
  assert.deepEqual(await runScript(project, 'node/faked-while-loading.js', fakeTimers), SCENARIO);
});

test('without WebAssembly, a task rejects with the cure', async () => {
  const script = `delete globalThis.WebAssembly;
    new (require('golanes').Scheduler)().add(() => {}).catch((error) => console.log(JSON.stringify(error.message)))`;
  assert.match(await runNode(project, ['-e', script]), /needs WebAssembly/);
});
