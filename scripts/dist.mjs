import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { withLock } from './lock.mjs';
import { root, run } from './run.mjs';

const dist = join(root, 'dist');
// Beside dist/, so that the relative paths in source maps hold in both.
const staging = join(root, '.dist-next');
const STAMP = '.build.json';

export async function build() {
  await withLock('build', compile);
}

export async function ensureBuilt() {
  if (isBuilt()) return;
  await withLock('build', () => (isBuilt() ? undefined : compile()));
}

async function compile() {
  console.error('Building.');
  // Taken first, so that an edit during the build causes another.
  const sources = sourcesHash();
  fs.rmSync(staging, { recursive: true, force: true });
  try {
    await run('The compiler', [process.execPath, 'node_modules/typescript/bin/tsc', '--outDir', staging]);
    await run('The workflow bundler', [process.execPath, 'scripts/bundle-workflows.mjs', staging]);
    fs.chmodSync(join(staging, 'client', 'pawl.js'), 0o755);
    publish(sources);
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
}

/** File by file, so that a Pawl that runs from dist/ never finds a module missing or half written. */
function publish(sources) {
  const files = filesIn(staging);
  fs.rmSync(join(dist, STAMP), { force: true });
  for (const file of files) {
    fs.mkdirSync(dirname(join(dist, file)), { recursive: true });
    fs.renameSync(join(staging, file), join(dist, file));
  }
  for (const file of filesIn(dist)) if (!files.includes(file)) fs.rmSync(join(dist, file));
  fs.writeFileSync(join(dist, STAMP), JSON.stringify({ version: 1, sources, files }));
}

function isBuilt() {
  try {
    const { sources, files } = JSON.parse(fs.readFileSync(join(dist, STAMP), 'utf8'));
    return sources === sourcesHash() && files.every((file) => fs.existsSync(join(dist, file)));
  } catch {
    return false;
  }
}

function sourcesHash() {
  const { include } = JSON.parse(fs.readFileSync(join(root, 'tsconfig.json'), 'utf8'));
  const code = [...include, 'scripts'].flatMap((folder) =>
    filesIn(join(root, folder)).map((file) => join(folder, file)),
  );
  const hash = createHash('sha256');
  for (const file of ['package.json', 'package-lock.json', 'tsconfig.json', ...code]) {
    if (!fs.existsSync(join(root, file))) continue;
    hash.update(`\0${file}\0`).update(fs.readFileSync(join(root, file)));
  }
  return hash.digest('hex');
}

function filesIn(folder) {
  if (!fs.existsSync(folder)) return [];
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .toSorted();
}
