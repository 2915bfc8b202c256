import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createProject, runNode, scratch, tool } from './project.js';

const project = await createProject();
const jest = [tool('jest'), '--json', '--testTimeout=120000', '--testRegex=spec', `--cacheDirectory=${scratch()}`];
const vitest = [tool('vitest'), 'run', '--reporter=json', '--testTimeout=120000', '--globals'];

async function assertPasses(args) {
  const { numPassedTests, numTotalTests } = await runNode(project, args);
  assert.deepEqual({ numPassedTests, numTotalTests }, { numPassedTests: 8, numTotalTests: 8 });
}

for (const environment of ['node', 'jsdom']) {
  test(`Jest in ${environment}, by require`, () => assertPasses([...jest, `--env=${environment}`, 'jest-require']));

  test(`Jest in ${environment}, by import`, () =>
    assertPasses(['--experimental-vm-modules', ...jest, `--env=${environment}`, 'jest-import']));

  test(`Vitest in ${environment}`, () => assertPasses([...vitest, `--environment=${environment}`, 'vitest.spec']));
}

test("Vitest in jsdom, set to take the browser's build", () =>
  assertPasses([...vitest, '--environment=jsdom', '--config=runners/as-browser.config.js', 'vitest.spec']));
