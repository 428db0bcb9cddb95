import { existsSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import which from 'which';
import { InputError } from '../../config/input-error.ts';
import type { Isolation } from './confinement.ts';
import type { Environment } from './environment.ts';
import { type HostView, mountArguments, TEMPORARY_FOLDERS } from './mounts.ts';
import { trace } from './real-path.ts';
import { runProcess } from './run-process.ts';
import { toolchainPaths } from './toolchain.ts';

/** A read-only mount does not stop a connection to a socket, such as Docker's or an SSH agent's. */
const SOCKET_FOLDERS = ['/run', '/var/run'];
const NOBODY = '65534';

export interface IsolationSettings {
  mode: 'auto' | 'required' | 'off';
  /** Files and folders that no confined process may read. They need not exist yet. */
  hidden: readonly string[];
  /** Where HOME, PATH and the toolchain's roots are read from. The default is this process's own. */
  env?: Environment;
}

export async function createIsolation({
  mode,
  hidden,
  env = process.env,
}: IsolationSettings): Promise<Isolation> {
  if (mode === 'off') return unconfined(null);
  const found = await findBubblewrap(hidden, env);
  if ('isolation' in found) return found.isolation;
  if (mode === 'required') {
    throw new InputError(`\`agent.isolation\` is \`required\`, but there is no isolation. ${found.fault}`);
  }
  return unconfined(
    `Agents and commands run WITHOUT isolation: they can read and write all that this user can, .env included. ${found.fault}`,
  );
}

/** Whether this machine can confine a process. */
export function canIsolate(): Promise<boolean> {
  return createIsolation({ mode: 'required', hidden: [] }).then(
    () => true,
    () => false,
  );
}

function unconfined(warning: string | null): Isolation {
  return { kind: 'none', warning, confine: (argv) => [...argv] };
}

async function findBubblewrap(
  hidden: readonly string[],
  env: Environment,
): Promise<{ isolation: Isolation } | { fault: string }> {
  if (process.platform !== 'linux') {
    return { fault: 'It needs bubblewrap, which only Linux has: run Pawl in a Linux container or VM.' };
  }
  const program = await which('bwrap', { path: env.PATH, nothrow: true });
  if (program === null) {
    return { fault: 'Install bubblewrap: `apt install bubblewrap` or `dnf install bubblewrap`.' };
  }

  const privateFolders = [...TEMPORARY_FOLDERS, tmpdir(), ...SOCKET_FOLDERS, homedir(), env.HOME ?? '/']
    .map((folder) => trace(folder).real)
    .filter((folder) => folder !== '/' && existsSync(folder));
  const toolchain = toolchainPaths(env, privateFolders);
  const isolation = bubblewrap(program, { privateFolders, toolchain, hidden });

  let complaint = '';
  const { exitCode } = await runProcess({
    argv: isolation.confine(['/bin/sh', '-c', ':'], '/', { writable: [], readable: [], network: false }),
    cwd: '/',
    env: {},
    signal: new AbortController().signal,
    timeoutMs: 30_000,
    onOutput: (_stream, text) => (complaint += text),
  });
  if (exitCode === 0) return { isolation };
  return {
    fault:
      `${program} does not work here (${complaint.trim() || 'it gave no reason'}). Let bubblewrap create user ` +
      "namespaces: on Ubuntu with an AppArmor profile, in Docker through the container's security options.",
  };
}

function bubblewrap(program: string, view: HostView): Isolation {
  return {
    kind: 'bubblewrap',
    warning: null,
    confine: (argv, cwd, confinement) =>
      [
        // No --new-session: `runProcess` has left the terminal already, and must keep all in its group.
        [program, '--unshare-all', '--die-with-parent', '--cap-drop', 'ALL'],
        confinement.network ? ['--share-net'] : [],
        confinement.asNobody ? ['--unshare-user', '--uid', NOBODY, '--gid', NOBODY] : [],
        ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
        mountArguments(view, confinement),
        (confinement.standIns ?? []).flatMap(({ folder, at }) => ['--bind', folder, trace(at).real]),
        // A socket's path may have only 107 bytes, which a TMPDIR deep in dataDir can use up.
        ['--setenv', 'TMPDIR', '/tmp', '--chdir', cwd],
        // Through the shell a missing program exits 127; bubblewrap itself would exit 1.
        ['--', '/bin/sh', '-c', 'exec "$@"', 'sh', ...(confinement.entry ?? []), ...argv],
      ].flat(),
  };
}
