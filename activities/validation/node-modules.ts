import { existsSync } from 'node:fs';
import { lutimes, readFile, writeFile } from 'node:fs/promises';
import { basename, delimiter, dirname, join } from 'node:path';
import which from 'which';
import { z } from 'zod';
import type { Environment } from '../process/environment.ts';
import { isWithin } from '../process/real-path.ts';
import { namesIn } from '../storage/names-in.ts';
import { removeFolder } from '../workspace/folders.ts';

/*
 * An install script may read the repo, as Prisma's does, so each must run in every checkout. npm can be made to
 * run them over a kept `node_modules`. Yarn, pnpm and Bun cannot, so they install anew, from their kept caches.
 */

const NPMS_RECORD = '.package-lock.json';
const OTHERS_RECORDS = ['.yarn-integrity', '.yarn-state.yml', '.modules.yaml'];

/**
 * `npm install` runs the same scripts of the project as `npm ci`, and does not first delete what is installed. In a
 * project with no such script and no workspace it would do nothing, for seconds.
 */
const NPM_OVER_AN_INSTALL = `#!/bin/sh
given="$*"
if [ "$1" = ci ]; then shift; set -- install --no-save --no-audit --no-fund --prefer-offline "$@"; fi
case " $* " in *" install "* | *" i "*)
  scripted=$PAWL_NPM_SCRIPTED
  PAWL_NPM_SCRIPTED=
  [ -z "$scripted" ] || "$PAWL_NPM" rebuild $scripted "$@" || exit
esac
[ "$given" = ci ] && [ -f node_modules/${NPMS_RECORD} ] && [ ! -e binding.gyp ] &&
  ! grep -qE '"(pre|post)?(install|prepare|publish|dependencies)" *: *"|"link" *: *true' package.json node_modules/${NPMS_RECORD} &&
  exit 0
exec "$PAWL_NPM" "$@"
`;

/** Or pnpm would take the result of a script from its store. Its versions read different names. */
const PNPM_OVER_A_STORE = { npm_config_side_effects_cache: 'false', pnpm_config_side_effects_cache: 'false' };

const recordSchema = z.object({
  packages: z.record(z.string(), z.object({ hasInstallScript: z.boolean().optional() })),
});

/** Those of the folders that are a `node_modules` of npm's. A workspace's has no record, since its root's has. */
export function npmsFolders(tree: string, folders: readonly string[]): string[] {
  const has = (folder: string, name: string): boolean => existsSync(join(tree, folder, name));
  const all = folders.filter(
    (folder) => basename(folder) === 'node_modules' && !OTHERS_RECORDS.some((name) => has(folder, name)),
  );
  const roots = all.filter((folder) => has(folder, NPMS_RECORD)).map((folder) => join(tree, dirname(folder)));
  return all.filter((folder) => roots.some((root) => isWithin(join(tree, folder), root)));
}

/** No package's name starts with a dot. Such folders hold what was built from the source, as `.prisma` and `.cache` do. */
export async function removeGenerated(folder: string): Promise<void> {
  for (const name of await namesIn(folder))
    if (name.startsWith('.') && name !== '.bin' && name !== NPMS_RECORD)
      await removeFolder(join(folder, name));
}

/** The dependencies with an install script, but for native addons, which build only their own code, and slowly. */
export async function scriptedPackages(folder: string): Promise<string[]> {
  const record = join(folder, NPMS_RECORD);
  if (!existsSync(record)) return [];
  const { packages } = recordSchema.parse(JSON.parse(await readFile(record, 'utf8')));
  return Object.entries(packages)
    .filter(([path, one]) => one.hasInstallScript && !existsSync(join(folder, '..', path, 'binding.gyp')))
    .flatMap(([path]) => /node_modules\/((@[\w.-]+\/)?\w[\w.-]*)$/.exec(path)?.[1] ?? []);
}

/** The variables for a `setup` that starts from a kept install. `folder` is new, and the commands can read it. */
export async function overAnInstall(
  { PATH = '' }: Environment,
  folder: string,
  { paths, scripted }: { paths: string[]; scripted: string[] },
): Promise<Environment> {
  const npm = await which('npm', { path: PATH, nothrow: true });
  const modules = paths.filter((path) => basename(path) === 'node_modules');
  if (npm === null || modules.length === 0) return PNPM_OVER_A_STORE;
  // npm reads every package again if a folder is newer than its record.
  for (const record of modules.map((path) => join(path, NPMS_RECORD)))
    if (existsSync(record)) await lutimes(record, new Date(), new Date());
  await writeFile(join(folder, 'npm'), NPM_OVER_AN_INSTALL, { mode: 0o700 });
  return { PATH: `${folder}${delimiter}${PATH}`, PAWL_NPM: npm, PAWL_NPM_SCRIPTED: scripted.join(' ') };
}
