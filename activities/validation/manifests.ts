import { createHash } from 'node:crypto';
import { lstat, readFile, readlink } from 'node:fs/promises';
import { basename } from 'node:path';
import { ownFiles } from '../workspace/edits.ts';
import { onDisk } from '../workspace/status.ts';
import type { Workspace } from '../workspace/workspace.ts';

const MANIFEST_NAMES = [
  /^(package|package-lock|npm-shrinkwrap|composer|deno|packages\.lock)\.json$/,
  /^(pnpm-lock|pnpm-workspace|pubspec|environment|\.yarnrc)\.ya?ml$/,
  /\.(lockb?|lockfile|gemspec|csproj|fsproj|cabal|gradle|gradle\.kts|versions\.toml)$/,
  /^(.*requirements.*|constraints.*)\.(txt|in)$/,
  /^(pyproject\.toml|setup\.py|setup\.cfg|Pipfile|Cargo\.toml|Gemfile|Podfile|pom\.xml|mix\.exs)$/,
  /^(go\.(mod|sum|work)|Package\.(swift|resolved))$/,
  /^(\.npmrc|\.nvmrc|\.tool-versions|\.(node|python|ruby)-version|rust-toolchain(\.toml)?)$/,
];

/** Changes when any file that says what to install is added, edited or deleted, committed or not. */
export async function manifestsHash(workspace: Workspace): Promise<string> {
  const hash = createHash('sha256');
  for (const path of (await ownFiles(workspace)).filter(isManifest).toSorted()) {
    const file = onDisk(workspace, path);
    const stats = await lstat(file).catch(() => null);
    // A link may lead anywhere, also to something that never ends.
    if (stats?.isSymbolicLink()) hash.update(`${path}\0${await readlink(file)}\0`);
    else if (stats?.isFile()) hash.update(`${path}\0${stats.size}\0`).update(await readFile(file));
  }
  return hash.digest('hex');
}

function isManifest(path: string): boolean {
  if (/(^|\/)node_modules\//.test(path)) return false;
  return (
    /(^|\/)requirements\/[^/]+\.(txt|in)$/.test(path) ||
    MANIFEST_NAMES.some((name) => name.test(basename(path)))
  );
}
