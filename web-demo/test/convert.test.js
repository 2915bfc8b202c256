import assert from 'node:assert/strict';
import { test } from 'node:test';
import { unzipSync } from 'fflate';
import { downloadFrom, openDemo, press } from './browser.js';

/** A PNG whose left half is red and whose right half is transparent. */
async function png(page, width = 64, height = 32) {
  const url = await page.evaluate(
    (size) => {
      const canvas = Object.assign(document.createElement('canvas'), size);
      Object.assign(canvas.getContext('2d'), { fillStyle: 'red' }).fillRect(0, 0, size.width / 2, size.height);
      return canvas.toDataURL();
    },
    { width, height },
  );
  return Buffer.from(url.split(',')[1], 'base64');
}

const decode = (page, bytes) =>
  page.evaluate(
    async (bytes) => {
      const bitmap = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const { width, height } = bitmap;
      const pen = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
      pen.drawImage(bitmap, 0, 0);
      const pixel = (x) => pen.getImageData(x, 0, 1, 1).data;
      return { width, height, leftIsRed: pixel(0)[0] > 240 && pixel(0)[1] < 15, rightAlpha: pixel(width - 1)[3] };
    },
    [...bytes],
  );

/** Chooses files, given as pairs of name and bytes, with the keyboard. */
async function choose(page, files) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.press('#pick', 'Enter')]);
  await chooser.setFiles(files.map(([name, buffer]) => ({ name, buffer, mimeType: 'image/png' })));
}

const totals = (page, text) => page.locator('#totals', { hasText: text }).waitFor();
const zipped = async (page) => unzipSync((await downloadFrom(page, () => press(page, 'Download all'))).bytes);

test('converts a chosen file to the same picture in WebP, and shows both sizes', async (t) => {
  const page = await openDemo(t);
  const source = await png(page);
  await choose(page, [['My photo.PNG', source]]);
  const { name, bytes } = await downloadFrom(page, () => page.getByLabel('Download My photo.webp').click());
  assert.deepEqual([name, bytes.toString('latin1', 8, 12)], ['My photo.webp', 'WEBP']);
  assert.deepEqual(await decode(page, bytes), { width: 64, height: 32, leftIsRed: true, rightAlpha: 0 });
  assert.match(await page.textContent('.detail'), new RegExp(`^${source.length} B → ${bytes.length} B`));
});

test('converts files that are dropped', async (t) => {
  const page = await openDemo(t);
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      for (const name of ['a.png', 'b.png']) transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    [...(await png(page))],
  );
  await page.dispatchEvent('#drop', 'drop', { dataTransfer });
  await totals(page, '2 converted.');
  assert.deepEqual(Object.keys(await zipped(page)).sort(), ['a.webp', 'b.webp']);
});

test('gives each bad file its own error, and converts the rest', async (t) => {
  const page = await openDemo(t);
  const good = await png(page);
  await choose(page, [
    ['empty.png', Buffer.alloc(0)],
    ['text.png', Buffer.from('not a picture')],
    ['cut.png', good.subarray(0, good.length - 40)],
    ['wide.png', await png(page, 16_384, 2)],
    ['good.png', good],
  ]);
  await totals(page, '1 converted, 4 failed.');
  const detail = (name) => page.locator('#file-list li', { hasText: name }).locator('.detail').textContent();
  assert.match(await detail('empty.png'), /is empty/);
  assert.match(await detail('text.png'), /not a PNG/);
  assert.match(await detail('cut.png'), /damaged/);
  assert.match(await detail('wide.png'), /16384 × 2 pixels/);
  assert.deepEqual(Object.keys(await zipped(page)), ['good.webp']);
});

test('keeps names as text, and loses no file whose name clashes', async (t) => {
  const page = await openDemo(t);
  const source = await png(page);
  const names = ['a.png', 'A.PNG', 'a (2).png', 'a.png', '写真.png', '<img src=x onerror=alert(1)>.png'];
  await choose(
    page,
    names.map((name) => [name, source]),
  );
  await totals(page, '6 converted.');
  assert.deepEqual(await page.locator('.name').allTextContents(), names);
  const stems = ['a', 'A (2)', 'a (2) (2)', 'a (3)', '写真', '<img src=x onerror=alert(1)>'];
  const files = await zipped(page);
  assert.deepEqual(Object.keys(files).sort(), stems.map((stem) => `${stem}.webp`).sort());
  assert.equal((await decode(page, files['写真.webp'])).width, 64);
});

test('converts its samples on four lanes, charts them, and starts afresh when cleared', async (t) => {
  const page = await openDemo(t);
  await press(page, 'Try 12 samples');
  await totals(page, '12 converted.');
  assert.equal(await page.getAttribute('#file-chart svg', 'aria-label'), '12 attempts on 4 lanes');
  await press(page, 'Clear');
  await choose(page, [['hills-1.png', await png(page)]]);
  await totals(page, /^1 converted\./);
  assert.deepEqual(Object.keys(await zipped(page)), ['hills-1.webp']);
});

test('says so when the browser cannot encode WebP', async (t) => {
  // Such a browser ignores the type that it is asked for.
  const ignoreType = () => {
    const { toDataURL } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.toDataURL = function () {
      return toDataURL.call(this);
    };
  };
  const page = await openDemo(t, { prepare: (page) => page.addInitScript(ignoreType) });
  assert.match(await page.getByRole('alert').textContent(), /cannot encode WebP/);
  assert.equal(await page.isVisible('#converter'), false);
});
