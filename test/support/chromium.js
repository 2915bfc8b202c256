import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

export const CHROMIUM_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
];

/** The path of Chromium, which is installed if it is missing. */
export function chromiumPath() {
  const need = fileURLToPath(new URL('../../scripts/need', import.meta.url));
  return execFileSync(need, ['chromium'], { encoding: 'utf8', stdio: ['inherit', 'pipe', 'inherit'] }).trim();
}

export const launchChromium = () => chromium.launch({ executablePath: chromiumPath(), args: CHROMIUM_FLAGS });
