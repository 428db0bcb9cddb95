import { basename, dirname, join } from 'node:path';
import { packageRoot } from '../../config/package-root.ts';
import type { HostView, Isolation } from './confinement.ts';
import { mountArguments } from './mounts.ts';

const NOBODY = '65534';
const SCRIPTS = join(packageRoot, 'dist', 'activities', 'process');
/** What a confined script of Pawl's needs to import from this folder. */
export const SCRIPT_FILES = [SCRIPTS, join(packageRoot, 'package.json')];

/** One outside the confinement, one as its init, and the bridge. */
export const BUBBLEWRAP_PROCESSES = 3;

/** Through the shell a missing program exits 127; bubblewrap itself would exit 1. */
const START = 'exec "$@"';
/**
 * The bridge is a sibling, so the process keeps its own exit code and signals. It gets no variable, since those such as
 * NODE_OPTIONS are meant for the repo's Node.
 */
const START_BRIDGED = `[ "$(/usr/bin/env -i "$1" "$2" $3 </dev/null &)" = ready ] || exit 125
shift 3
${START}`;

/** Gives each process its own network, processes and mounts. */
export function bubblewrap(program: string, view: HostView): Isolation {
  return {
    kind: 'bubblewrap',
    confine(argv, cwd, confinement) {
      const sockets = new Map(confinement.ports?.map(({ port, socket }) => [port, socket]));
      // The folder and not the socket: a service could put a link there, which a mount would follow on the host.
      const ways = [...sockets].flatMap(([port, socket]) =>
        socket ? [{ port, socket, at: `/run/pawl/${port}` }] : [],
      );
      const pairs = ways.map(({ port, socket, at }) => `${port}=${at}/${basename(socket)}`).join(' ');
      const readable = [...confinement.readable, ...(pairs ? SCRIPT_FILES : [])];
      return [
        // No --new-session: `runProcess` has left the terminal already, and must keep all in its group.
        [program, '--unshare-all', '--die-with-parent', '--cap-drop', 'ALL'],
        confinement.asNobody ? ['--unshare-user', '--uid', NOBODY, '--gid', NOBODY] : [],
        ['--dev', '/dev', '--proc', '/proc'],
        ways.flatMap(({ socket, at }) => ['--ro-bind', dirname(socket), at]),
        mountArguments(view, { ...confinement, readable }),
        // A socket's path may have only 107 bytes, which a TMPDIR deep in dataDir can use up.
        ['--setenv', 'TMPDIR', '/tmp', '--chdir', cwd, '--', '/bin/sh', '-c'],
        pairs
          ? [START_BRIDGED, 'sh', process.execPath, join(SCRIPTS, 'bridge-main.js'), pairs]
          : [START, 'sh'],
        argv,
      ].flat();
    },
  };
}
