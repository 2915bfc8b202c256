import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { openDemo } from './browser.js';

test('serve.js serves the page on loopback, under a strict policy', async (t) => {
  const script = fileURLToPath(new URL('../serve.js', import.meta.url));
  const env = { ...process.env, PORT: '0' };
  const child = spawn(process.execPath, [script], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => child.kill());
  const [output] = await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  const [url] = String(output).match(/http:\/\/127\.0\.0\.1:\d+\//);
  assert.match(await (await fetch(url)).text(), /script-src 'self' 'wasm-unsafe-eval';/);
});

test('fits a narrow phone, even with a long file name', async (t) => {
  const page = await openDemo(t, { viewport: { width: 320, height: 640 } });
  const file = { name: `${'long'.repeat(60)}.png`, mimeType: 'image/png', buffer: await page.screenshot() };
  await page.setInputFiles('#files', file);
  await page.locator('#file-chart svg').waitFor();
  const overflowing = await page
    .locator('html, .card')
    .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent));
  assert.deepEqual(overflowing, []);
});

test('follows the light or dark setting', async (t) => {
  const page = await openDemo(t, { colorScheme: 'light' });
  const textIsDarker = () =>
    page.evaluate(() => {
      const { color, backgroundColor } = getComputedStyle(document.body);
      return Number(color.match(/\d+/)) < Number(backgroundColor.match(/\d+/));
    });
  assert.equal(await textIsDarker(), true);
  await page.emulateMedia({ colorScheme: 'dark' });
  assert.equal(await textIsDarker(), false);
});

test('shows the cause when the module cannot load', async (t) => {
  const refuse = () => {
    WebAssembly.compile = () => Promise.reject(new Error('switched off'));
  };
  const page = await openDemo(t, { prepare: (page) => page.addInitScript(refuse) });
  assert.match(await page.getByRole('alert').textContent(), /switched off/);
  assert.equal(await page.isVisible('main'), false);
});
