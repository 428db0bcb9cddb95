import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { packageRoot } from '../../config/package-root.ts';
import { type Environment, toolchainVariables } from './environment.ts';
import { isWithin, targetOf, trace } from './real-path.ts';

/** A folder that has one of these is one tool's installation: Node, a virtualenv, Go, a JDK, conda. */
const INSTALLATION_MARKS = ['include/node', 'pyvenv.cfg', 'go.env', 'lib/modules', 'conda-meta'];
/** Of any other prefix only these are shown: ~/.cargo and ~/.local keep credentials beside their `bin`. */
const PROGRAM_FOLDERS = ['lib', 'lib64', 'libexec', 'include'];

/** The paths that must stay readable for programs to run, though they may lie in the private folders. */
export function toolchainPaths(env: Environment, privateFolders: readonly string[]): string[] {
  const onPath = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const linked = onPath
    .filter((folder) => privateFolders.some((other) => isWithin(trace(folder).real, other)))
    .flatMap(linkedPrograms);
  const paths = [
    ...onPath.flatMap((folder) => [folder, ...installationOf(trace(folder).real)]),
    ...[process.execPath, ...linked].flatMap((program) => [
      program,
      ...installationOf(dirname(trace(program).real)),
    ]),
    ...Object.values(toolchainVariables(env)).filter((path) => isAbsolute(path)),
    // Installed as a dependency, Pawl has its own dependencies beside it or further up.
    /^.*?\/node_modules(?=\/)/.exec(packageRoot)?.[0] ?? join(packageRoot, 'node_modules'),
    // Often a link into /run.
    '/etc/resolv.conf',
  ];
  return [...new Set(paths)].filter((path) => existsSync(path));
}

function installationOf(programs: string): string[] {
  const prefix = dirname(programs);
  if (basename(prefix) === 'node_modules') return [prefix];
  if (basename(programs) !== 'bin') return [];
  if (INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)))) return [programs, prefix];
  return [programs, ...PROGRAM_FOLDERS.map((name) => join(prefix, name))];
}

/** Installers such as pipx put only a link on PATH. */
function linkedPrograms(folder: string): string[] {
  try {
    return readdirSync(folder)
      .map((name) => join(folder, name))
      .filter((path) => targetOf(path) !== null);
  } catch {
    // PATH may name folders that are missing or closed to this user.
    return [];
  }
}
