import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** @returns {WebAssembly.Module | Promise<WebAssembly.Module>} */
export const compile = () => new WebAssembly.Module(read());

function read() {
  try {
    return readFileSync(join(__dirname, 'golanes.wasm'));
  } catch {
    // A bundler that ignores the `module` condition has left the file behind, but has followed this require.
    const { gzippedBase64 } = require('../generated/inline.js');
    return require('node:zlib').gunzipSync(Buffer.from(gzippedBase64, 'base64'));
  }
}
