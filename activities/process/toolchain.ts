import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { packageRoot } from '../../config/package-root.ts';
import { type Environment, toolchainVariables } from './environment.ts';
import { isWithin, trace } from './real-path.ts';

/** A folder that has one of these is one tool's installation: Node, a virtualenv, Go, a JDK, conda, Maven, Homebrew. */
const INSTALLATION_MARKS = [
  'include/node',
  'pyvenv.cfg',
  'go.env',
  'lib/jrt-fs.jar',
  'jre/lib',
  'conda-meta',
  'bin/m2.conf',
  'Cellar',
];
/** Where each folder is one tool's installation too. */
const INSTALLATIONS = /^\/opt\/[^/]+$|\/\.sdkman\/candidates\/[^/]+\/[^/]+$/;
/** Of any other prefix only these are shown: ~/.cargo and ~/.local keep credentials beside their `bin`. */
const PROGRAM_FOLDERS = ['lib', 'lib64', 'libexec', 'include'];
/** Chrome, for one, keeps its programs and their files together in /opt/google/chrome. */
const VENDORS_FOLDER = /^\/opt\/[^/]+\/(?!bin$)[^/]+$/;
const SCRIPT = /\.([cm]?[jt]sx?|py|rb|pl|php|lua|jar|(ba|z)?sh)$/;

/** What must be readable, besides the system, for the programs on PATH to run. */
export function toolchainPaths(env: Environment, system: readonly string[]): string[] {
  const onPath = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const linked = [...new Set(onPath.map((folder) => trace(folder).real))]
    .flatMap(linkedPrograms)
    .filter((link) => !leadsInto(link, system));
  const paths = [
    ...onPath.flatMap((folder) => [folder, ...installationOf(trace(folder).real)]),
    ...[process.execPath, ...linked].flatMap((program) => withInstallation(program)),
    ...Object.values(toolchainVariables(env)).filter((path) => isAbsolute(path)),
    // Installed as a dependency, Pawl has its own dependencies beside it or further up.
    modulesAround(packageRoot) ?? join(packageRoot, 'node_modules'),
  ];
  return [...new Set(paths)].filter((path) => existsSync(path));
}

/**
 * The files that a command line names by absolute paths. Code comes with its folder and its installation, since it
 * imports its neighbours. Any other file comes alone, as settings often lie beside credentials.
 */
export function commandPaths(command: readonly string[], comesAlone: (file: string) => boolean): string[] {
  const files = command.map((word) => word.replace(/^--[\w-]+=/, '')).filter((word) => isAbsolute(word));
  return files.flatMap((file) => {
    const mode = modeOfFile(file);
    if (mode === null) return [];
    if (comesAlone(file) || !(mode & 0o111 || SCRIPT.test(file))) return [file];
    // A virtualenv's `python` is a link that leads out of it.
    const paths = [...installationOf(trace(dirname(file)).real), ...withInstallation(file)];
    return [...paths, ...packageAround(trace(file).real)].filter((path) => existsSync(path));
  });
}

/** A script's folder, and where Node looks for its package's settings and dependencies. */
function packageAround(script: string): string[] {
  const paths = [dirname(script)];
  for (let folder = dirname(script); folder !== '/'; folder = dirname(folder))
    paths.push(join(folder, 'package.json'), join(folder, 'node_modules'));
  return paths;
}

function modeOfFile(path: string): number | null {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.mode : null;
  } catch {
    return null;
  }
}

function withInstallation(program: string, from?: string): string[] {
  const programs = dirname(trace(program).real);
  return [program, ...(programs === from ? [] : installationOf(programs))];
}

function installationOf(programs: string): string[] {
  const modules = modulesAround(programs);
  if (modules !== undefined) return [modules];
  if (INSTALLATIONS.test(programs) || VENDORS_FOLDER.test(programs)) return [programs];
  if (!['bin', 'condabin'].includes(basename(programs))) return [];
  const prefix = dirname(programs);
  const has = (name: string): boolean => existsSync(join(prefix, name));
  return [
    programs,
    // These too, since a prefix such as ~/.local is never shown whole, even with Node installed in it.
    ...PROGRAM_FOLDERS.map((name) => join(prefix, name)),
    ...(INSTALLATIONS.test(prefix) || INSTALLATION_MARKS.some(has) ? [prefix] : []),
    // uv and pipx make virtualenvs from a Python that need not be on PATH.
    ...(has('pyvenv.cfg') && has('bin/python') ? withInstallation(join(programs, 'python'), programs) : []),
  ];
}

/** The outermost `node_modules` that the path lies in, which holds a package's dependencies too. */
function modulesAround(path: string): string | undefined {
  return /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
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
