/** A server outside a confinement, which the process finds at `127.0.0.1:port`. */
export interface OpenPort {
  port: number;
  /** Where it listens, in a folder that holds only such sockets. Null if the process shares the machine's loopback. */
  socket: string | null;
}

export interface StandIn {
  folder: string;
  at: string;
  /** The process still reads what `at` holds, and `folder` takes only its changes. */
  overlay?: boolean;
}

/** What one process may touch. Under isolation it has nothing else but the system and the toolchain, to read. */
export interface Confinement {
  writable: readonly string[];
  readable: readonly string[];
  /** Writable folders, each of which the process sees in the place of another. Seatbelt makes that one read-only. */
  standIns?: readonly StandIn[];
  /** Its only ways out. Of two with one number, the later counts. */
  ports?: readonly OpenPort[];
  /** For Seatbelt, which has no loopback of its own to give: the process may use all of the machine's. */
  wholeLoopback?: boolean;
  /** It takes itself for the user `nobody`, with the same files as its own. PostgreSQL refuses to run as root. */
  asNobody?: boolean;
}

export interface Isolation {
  /** `none` only when a person has switched it off. */
  readonly kind: 'bubblewrap' | 'seatbelt' | 'none';
  /** The command line that runs `argv` in `cwd` within the confinement. */
  confine(argv: readonly string[], cwd: string, confinement: Confinement): string[];
}

/** What all confinements on this machine have in common. */
export interface HostView {
  /** Real paths of folders that are never shown whole, such as the home. */
  privateFolders: readonly string[];
  /** The system, the toolchain and `agent.mounts`. */
  shown(): readonly string[];
  /** Files and folders that only a confinement's own paths reach into. */
  hidden: readonly string[];
}
