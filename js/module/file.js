import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** @returns {WebAssembly.Module | Promise<WebAssembly.Module>} */
export const compile = () => new WebAssembly.Module(readFileSync(join(__dirname, 'golanes.wasm')));
