import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { packageRoot } from '../../config/package-root.ts';
import { type Environment, toolchainVariables } from './environment.ts';
import { isWithin, trace } from './real-path.ts';

/** A folder that has one of these is one tool's installation: Node, a virtualenv, Go, a JDK, conda, Maven, Homebrew. */
const INSTALLATION_MARKS = [
  'include/node',
  'pyvenv.cfg',
  'go.env',
  'lib/modules',
  'conda-meta',
  'bin/m2.conf',
  'Cellar',
];
/** Where each folder is one tool's installation too. */
const INSTALLATIONS = /^\/opt\/[^/]+$|\/\.sdkman\/candidates\/[^/]+\/[^/]+$/;
/** Of any other prefix only these are shown: ~/.cargo and ~/.local keep credentials beside their `bin`. */
const PROGRAM_FOLDERS = ['lib', 'lib64', 'libexec', 'include'];

/** What must be readable, besides the system, for the programs on PATH to run. */
export function toolchainPaths(env: Environment, system: readonly string[]): string[] {
  const onPath = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const linked = [...new Set(onPath.map((folder) => trace(folder).real))]
    .flatMap(linkedPrograms)
    .filter((link) => !leadsInto(link, system));
  const paths = [
    ...onPath.flatMap((folder) => [folder, ...installationOf(trace(folder).real)]),
    ...[process.execPath, ...linked].flatMap((program) => [
      program,
      ...installationOf(dirname(trace(program).real)),
    ]),
    ...Object.values(toolchainVariables(env)).filter((path) => isAbsolute(path)),
    // Installed as a dependency, Pawl has its own dependencies beside it or further up.
    /^.*?\/node_modules(?=\/)/.exec(packageRoot)?.[0] ?? join(packageRoot, 'node_modules'),
  ];
  return [...new Set(paths)].filter((path) => existsSync(path));
}

function installationOf(programs: string): string[] {
  const prefix = dirname(programs);
  if (basename(prefix) === 'node_modules') return [prefix];
  if (INSTALLATIONS.test(programs)) return [programs];
  if (!['bin', 'condabin'].includes(basename(programs))) return [];
  if (INSTALLATIONS.test(prefix) || INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark))))
    return [programs, prefix];
  return [programs, ...PROGRAM_FOLDERS.map((name) => join(prefix, name))];
}

/** Installers such as pipx put only a link on PATH. */
function linkedPrograms(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => join(folder, name));
  } catch {
    // PATH may name folders that are missing or closed to this user.
    return [];
  }
}

/** A broken link needs nothing either. */
function leadsInto(link: string, folders: readonly string[]): boolean {
  try {
    const real = realpathSync.native(link);
    return folders.some((folder) => isWithin(real, folder));
  } catch {
    return true;
  }
}
