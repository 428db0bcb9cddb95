import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from './run.mjs';

await import('./set-up.mjs');

const args = process.argv.slice(2);
const configured = existsSync('pawl.yaml') || args.some((arg) => /^--config(=|$)/.test(arg));
if (!configured)
  console.error('There is no pawl.yaml here, so this runs `pawl demo`. `npx pawl init` writes one.');

// This process becomes pawl, so no signal and no exit code has to be passed on.
const pawl = join(root, 'dist', 'client', 'pawl.js');
process.argv = [process.execPath, pawl, configured ? 'up' : 'demo', ...args];
await import(pathToFileURL(pawl).href);
