import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before } from 'node:test';
import { launchChromium } from '../../test/support/chromium.js';
import { buildSite, serveFolder } from '../site.js';

let root;
let server;
let browser;

before(async () => {
  root = await mkdtemp(join(tmpdir(), 'golanes-demo-'));
  // Below the server's root, so that an absolute URL would break.
  await buildSite(join(root, 'some/path'));
  [server, browser] = await Promise.all([serveFolder(root, 0), launchChromium()]);
});

after(async () => {
  await Promise.all([browser.close(), server.close()]);
  await rm(root, { recursive: true });
});

/**
 * Opens the demo for one test, which then fails on any console error or warning, uncaught error or broken policy.
 * `prepare(page)` runs before it loads. With `fakeClock`, time moves only by `page.clock.runFor`.
 */
export async function openDemo(t, { prepare, fakeClock, ...options } = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(120_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && faults.push(message.text()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  if (fakeClock) {
    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(3_600_000);
  }
  await prepare?.(page);
  await page.goto(`${server.url}some/path/`);
  await page.locator('.racer, #load-error:visible').first().waitFor();
  return page;
}

export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

export const readNumber = async (locator) => Number((await locator.textContent()).replaceAll(',', ''));

/** The name and bytes of what `action` downloads. */
export async function downloadFrom(page, action) {
  const [download] = await Promise.all([page.waitForEvent('download'), action()]);
  const bytes = Buffer.concat(await (await download.createReadStream()).toArray());
  return { name: download.suggestedFilename(), bytes };
}
