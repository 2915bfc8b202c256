const TYPE = 'image/webp';
/** The format's limit on width and height. */
const LONGEST_SIDE = 16_383;

/** A browser without an encoder does not fail: it hands back a PNG. */
export const canEncodeWebp = () => document.createElement('canvas').toDataURL(TYPE).startsWith(`data:${TYPE}`);

/** @param {File} file */
export async function toWebp(file) {
  const bitmap = await createImageBitmap(file).catch((cause) => {
    throw new Error(file.size === 0 ? 'The file is empty.' : 'This is not a PNG file, or it is damaged.', { cause });
  });
  try {
    const { width, height } = bitmap;
    if (Math.max(width, height) > LONGEST_SIDE) {
      throw new Error(`It is ${width} × ${height} pixels, and WebP allows ${LONGEST_SIDE} a side.`);
    }
    const canvas = new OffscreenCanvas(width, height);
    /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d')).drawImage(bitmap, 0, 0);
    return await canvas.convertToBlob({ type: TYPE, quality: 0.8 });
  } finally {
    bitmap.close();
  }
}
