const { existsSync } = require('node:fs');
const path = require('node:path');
const { Scheduler } = require('golanes');
const sharp = require('sharp');
const { writeWhole } = require('./write.js');

const COUNT = 200;

/**
 * Draws those of the sample images that `folder` does not have yet.
 * @param {string} folder
 * @param {AbortSignal} signal
 */
async function generateSamples(folder, signal) {
  /** @param {number} number */
  const fileOf = (number) => path.join(folder, `sample-${String(number).padStart(3, '0')}.png`);
  const missing = [...Array(COUNT).keys()].filter((number) => !existsSync(fileOf(number)));
  if (missing.length > 0) console.log(`Generating ${missing.length} sample images`);
  await new Scheduler(7).each(
    missing,
    async (number, _index, task) => writeWhole(fileOf(number), await draw(number), task.signal),
    { signal },
  );
}

/**
 * Circles on a gradient. Sizes vary, so that some tasks take much longer than others.
 * @param {number} number
 */
function draw(number) {
  const width = 200 + ((number * 137) % 600);
  /** @param {number} step */
  const colour = (step) => `hsl(${(number * 47 + step * 29) % 360}, 70%, 55%)`;
  const circles = Array.from({ length: 16 }, (_, step) => {
    const seed = (number + 7) * (step + 3) ** 2;
    return `<circle cx="${seed % 401}" cy="${seed % 307}" r="${15 + (seed % 61)}" fill="${colour(step)}"/>`;
  });
  const picture = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 300" width="${width}" height="${width * 0.75}">
    <linearGradient id="sky" y2="1"><stop stop-color="${colour(0)}"/><stop offset="1" stop-color="${colour(4)}"/></linearGradient>
    <rect width="400" height="300" fill="url(#sky)"/><g fill-opacity="0.5">${circles.join('')}</g>
  </svg>`;
  return sharp(Buffer.from(picture)).removeAlpha().png().toBuffer();
}

module.exports = { generateSamples };
