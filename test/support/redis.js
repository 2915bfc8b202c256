import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const HOST = '127.0.0.1';

// A signal would otherwise skip the exit listeners, and leave the servers running.
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM'])) {
  process.once(signal, () => process.exit(128 + constants.signals[signal]));
}

/** The path of redis-server, which is installed if it is missing. */
function redisPath() {
  const need = fileURLToPath(new URL('../../scripts/need', import.meta.url));
  return execFileSync(need, ['redis-server'], { encoding: 'utf8', stdio: ['inherit', 'pipe', 'inherit'] }).trim();
}

/** @returns {Promise<number>} */
async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await once(server.close(), 'close');
  return port;
}

/**
 * Starts a Redis server on a free loopback port, with its files in a temporary folder.
 * @param {string[]} settings More arguments for redis-server.
 */
export async function startRedis(settings = []) {
  const program = redisPath();
  const port = await freePort();
  const dir = mkdtempSync(join(tmpdir(), 'golanes-redis-'));
  const args = ['--bind', HOST, '--port', `${port}`, '--dir', dir, '--save', '', ...settings];
  /** @type {import('node:child_process').ChildProcessWithoutNullStreams} */
  let child;

  /** @returns {Promise<void>} */
  const start = () =>
    new Promise((resolve, reject) => {
      let log = '';
      child = spawn(program, args);
      child.on('error', reject).on('close', () => reject(new Error(`redis-server did not start:\n${log}`)));
      child.stdout.on('data', (text) => {
        log += text;
        if (log.includes('Ready to accept connections')) resolve();
      });
    });

  async function kill() {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  }

  function cleanUp() {
    child.kill('SIGKILL');
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }

  process.once('exit', cleanUp);
  await start();
  return {
    url: `redis://${HOST}:${port}`,
    host: HOST,
    port,
    /** Ends it as a crash would, and keeps its files for `start`. */
    kill,
    start,
    async stop() {
      await kill();
      cleanUp();
      process.off('exit', cleanUp);
    },
  };
}
