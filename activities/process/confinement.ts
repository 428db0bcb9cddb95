/** A server outside a confinement, which the process finds at `127.0.0.1:port`. */
export interface OpenPort {
  port: number;
  /** Where it listens, in a folder that holds only such sockets. Null if the process shares the machine's loopback. */
  socket: string | null;
}

/** What one process may touch. Under isolation, all else is read-only or hidden. */
export interface Confinement {
  writable: readonly string[];
  /** Paths inside hidden folders that it must still read, such as git's directories. */
  readable: readonly string[];
  /** Writable folders, each of which the process sees in the place of a readable one. */
  standIns?: readonly { folder: string; at: string }[];
  /** Without it the process has only a loopback of its own. */
  network: boolean;
  ports?: readonly OpenPort[];
  /** It takes itself for the user `nobody`, with the same files as its own. PostgreSQL refuses to run as root. */
  asNobody?: boolean;
  /** A program with its arguments, which runs first inside the confinement and starts the process. */
  entry?: readonly string[];
}

export interface Isolation {
  /** `none` when isolation is off, or `auto` found nothing to isolate with. */
  readonly kind: 'bubblewrap' | 'none';
  /** Why `auto` has no isolation, and what to install. Start-up prints it. */
  readonly warning: string | null;
  /** The command line that runs `argv` in `cwd` within the confinement. */
  confine(argv: readonly string[], cwd: string, confinement: Confinement): string[];
}
