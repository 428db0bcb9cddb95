// Writes the built-in lifecycle into docs/lifecycle.md. A test fails while the two differ.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureBuilt } from './dist.mjs';
import { root } from './run.mjs';

await ensureBuilt();
const docs = join(root, 'docs');
const show = [join(root, 'dist', 'client', 'pawl.js'), 'lifecycle', 'show', '--format', 'mermaid'];
// In docs/ there is no pawl.yaml, whose rules would be drawn too.
const diagram = execFileSync(process.execPath, show, { cwd: docs, encoding: 'utf8' });
const page = join(docs, 'lifecycle.md');
writeFileSync(
  page,
  readFileSync(page, 'utf8').replace(/(?<=```mermaid\n)[^`]*/, () => diagram),
);
