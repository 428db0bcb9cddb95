import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withLock } from './lock.mjs';
import { root, run } from './run.mjs';

/** Installs when node_modules is missing, half there, or not what the lockfile names. */
export async function ensureInstalled() {
  if (isInstalled()) return;
  await withLock('install', async () => {
    if (isInstalled()) return;
    console.error('Installing dependencies.');
    // NODE_ENV=production would leave out the compiler. The build follows as a step of its own, so that
    // a type error does not undo the install.
    const args = ['ci', '--include=dev', '--include=optional', '--no-audit', '--no-fund'];
    await run('npm ci', ['npm', ...args], { PAWL_BUILD_FOLLOWS: '1' });
  });
}

// By content, as git gives a file the time of its checkout.
function isInstalled() {
  // npm writes this list last, so an interrupted install has none.
  const installed = packagesIn('node_modules/.package-lock.json');
  const locked = packagesIn('package-lock.json');
  if (!installed || !locked) return false;
  return Object.entries(locked).every(([path, { version, optional }]) => {
    if (path === '' || (optional && !installed[path])) return true;
    return installed[path]?.version === version && existsSync(join(root, path, 'package.json'));
  });
}

function packagesIn(lockfile) {
  try {
    return JSON.parse(readFileSync(join(root, lockfile), 'utf8')).packages;
  } catch {
    return undefined;
  }
}
