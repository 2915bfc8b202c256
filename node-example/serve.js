const { once } = require('node:events');
const http = require('node:http');

/**
 * Serves on a free port of the loopback address.
 * @param {http.RequestListener} listener
 */
async function serve(listener) {
  const server = http.createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}/`, close: () => server.close().closeAllConnections() };
}

module.exports = { serve };
