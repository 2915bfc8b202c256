const assert = require('node:assert/strict');
const { test } = require('node:test');
const { crc32 } = require('node:zlib');
const sharp = require('sharp');
const { encode } = require('./encode.js');

const RED = { r: 200, g: 60, b: 40 };

function picture({ width = 8, height = 4, background = RED } = {}) {
  return sharp({ create: { width, height, background, channels: background.alpha ? 4 : 3 } });
}

async function converted(png) {
  return sharp(await encode(png, { lossless: true }), { animated: true });
}

const KINDS = {
  '16-bit': [picture().toColourspace('rgb16').png(), [200, 60, 40]],
  '16-bit grey': [picture().toColourspace('grey16').png(), [110, 110, 110]],
  palette: [picture().png({ palette: true }), [200, 60, 40]],
  interlaced: [picture().png({ progressive: true }), [200, 60, 40]],
  translucent: [picture({ background: { ...RED, alpha: 0.4 } }).png(), [200, 60, 40, 102]],
  'Display P3': [picture().withIccProfile('p3').png(), [200, 60, 40]],
  '16-bit Display P3': [picture().toColourspace('rgb16').withIccProfile('p3').png(), [200, 60, 40]],
  'misnamed JPEG': [picture().jpeg({ quality: 100 }), [200, 60, 40]],
};

for (const [kind, [image, expected]] of Object.entries(KINDS)) {
  test(`keeps the colour: ${kind}`, async () => {
    const pixels = await (await converted(await image.toBuffer())).raw().toBuffer();
    assert.ok(
      expected.every((value, channel) => Math.abs(pixels[channel] - value) <= 2),
      `got ${pixels.subarray(0, expected.length).join()}`,
    );
  });
}

test('a picture that EXIF rotates comes out upright', async () => {
  const webp = await converted(await picture().withMetadata({ orientation: 6 }).png().toBuffer());
  const { width, height, orientation } = await webp.metadata();
  assert.deepEqual([width, height, orientation], [4, 8, undefined]);
});

test('a misnamed GIF keeps its frames', async () => {
  const frames = await Promise.all(['red', 'blue'].map((background) => picture({ background }).png().toBuffer()));
  const gif = await sharp(frames, { join: { animated: true } })
    .gif()
    .toBuffer();
  assert.equal((await (await converted(gif)).metadata()).pages, 2);
});

test('an animated PNG is refused, not cut to one frame', async () => {
  const still = await picture().png().toBuffer();
  const control = Buffer.from('\0\0\0\x08acTL\0\0\0\x02\0\0\0\0....', 'latin1');
  control.writeUInt32BE(crc32(control.subarray(4, 16)), 16);
  const endOfHeader = 33;
  const animated = Buffer.concat([still.subarray(0, endOfHeader), control, still.subarray(endOfHeader)]);
  await assert.rejects(converted(animated), /animated/);
});

test("WebP's largest side is converted, and a larger one refused", async () => {
  const tall = (height) => picture({ width: 1, height }).png().toBuffer();
  assert.equal((await (await converted(await tall(16_383))).metadata()).height, 16_383);
  await assert.rejects(converted(await tall(16_384)), /1 x 16384 pixels, and WebP allows 16383/);
});

test('a file that is empty or cut short is refused', async () => {
  const png = await picture({ width: 300, height: 300 }).png({ compressionLevel: 0 }).toBuffer();
  await assert.rejects(converted(Buffer.alloc(0)), /empty/);
  await assert.rejects(converted(png.subarray(0, png.length / 2)), /cut short/);
});

test('damaged files that are converted together each get their own cause', async () => {
  const png = await picture({ width: 300, height: 300 }).png().toBuffer();
  const pixels = png.indexOf('IDAT');
  const flipped = (at) => Buffer.from(png).fill(png[at] ^ 0xff, at, at + 1);
  const resealed = flipped(pixels + 4);
  const end = pixels + 4 + png.readUInt32BE(pixels - 4);
  resealed.writeUInt32BE(crc32(resealed.subarray(pixels, end)), end);
  const causes = [
    [png.subarray(0, pixels + 20), 'it is cut short'],
    [flipped(29), 'it is corrupt: its IHDR chunk fails its checksum'],
    [flipped(pixels + 4), 'it is corrupt: its IDAT chunk fails its checksum'],
    [resealed, 'it is corrupt: its pixels do not unpack'],
  ];
  await Promise.all(causes.map(([file, message]) => assert.rejects(encode(file, { lossless: false }), { message })));
});
