// Not a data: URL, which a content security policy would have to allow.
import { gzippedBase64 } from '../generated/inline.js';

export async function compile() {
  const text = atob(gzippedBase64);
  const gzipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) gzipped[i] = text.charCodeAt(i);
  const bytes = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream('gzip'));
  return WebAssembly.compile(await new Response(bytes).arrayBuffer());
}
