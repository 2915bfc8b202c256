import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';

const PRELUDE = `
  import assert from 'node:assert/strict';
  import { init, OverloadError, Scheduler } from 'golanes';
  import { collectGarbage, never, sleep, turn } from './test/support/clock.js';
  import { spyOnGo } from './test/support/spy.js';
`;

/**
 * Runs a function as a script of its own. It sees only its argument and the names that PRELUDE imports.
 * Resolves with the exit code, the output, and what the function returned.
 */
export function runScript(script, { flags = [], argument } = {}) {
  const source = `${PRELUDE}
    Promise.resolve((${script})(${JSON.stringify(argument)})).then((result) => console.log(JSON.stringify({ result })));`;
  const options = { cwd: new URL('../..', import.meta.url), timeout: 240_000 };
  return new Promise((resolve) => {
    execFile(process.execPath, [...flags, '--input-type=module', '-e', source], options, (error, stdout, stderr) => {
      const last = stdout.match(/^\{("result":.*)?\}$/m);
      const code = error ? (error.code ?? error.signal) : 0;
      resolve({ code, stdout, stderr, returned: last !== null, result: last && JSON.parse(last[0]).result });
    });
  });
}

/** Resolves with what a script returned, after checking that it ran to its end and exited with no complaint. */
export async function resultOf(script, options) {
  const { code, stderr, returned, result } = await runScript(script, options);
  assert.deepEqual({ stderr, code, returned }, { stderr: '', code: 0, returned: true });
  return result;
}
