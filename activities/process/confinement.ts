/** What one process may touch. Under isolation, all else is read-only or hidden. */
export interface Confinement {
  writable: readonly string[];
  /** Paths inside hidden folders that it must still read, such as git's directories. */
  readable: readonly string[];
  /** Without it the process has only a loopback of its own. */
  network: boolean;
}

export interface Isolation {
  /** `none` when isolation is off, or `auto` found nothing to isolate with. */
  readonly kind: 'bubblewrap' | 'none';
  /** Why `auto` has no isolation, and what to install. Start-up prints it. */
  readonly warning: string | null;
  /** The command line that runs `argv` in `cwd` within the confinement. */
  confine(argv: readonly string[], cwd: string, confinement: Confinement): string[];
}
