// Builds the demo into web-demo/dist and serves it on loopback. PORT chooses the port.
import { fileURLToPath } from 'node:url';
import { buildSite, serveFolder } from './site.js';

const folder = fileURLToPath(new URL('dist', import.meta.url));
await buildSite(folder);
const { url } = await serveFolder(folder, process.env.PORT ? Number(process.env.PORT) : undefined);
console.log(`The demo is at ${url} (Ctrl-C stops it)`);
