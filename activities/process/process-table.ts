import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';

const TICK_MS = 10;

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** The CPU time that it has used. */
  cpuMs: number;
  /** Opaque: only ever compared with another reading of it. */
  started: string;
  zombie: boolean;
}

export interface ProcessTable {
  /** One process, or all of them. */
  list(pid?: number): Promise<ProcessEntry[]>;
  /** Changes when pids start afresh: after a reboot, or in a new container. */
  boot(): Promise<string>;
}

/** For Linux, where slim images have no `ps`. */
export const procTable: ProcessTable = {
  list: async (pid) =>
    (pid === undefined ? readdirSync('/proc').map(Number).filter(Number.isInteger) : [pid]).flatMap(readStat),
  boot: async () => `${readProc('sys/kernel/random/boot_id')}/${readStat(1)[0]?.started ?? ''}`,
};

export const psTable: ProcessTable = {
  async list(pid) {
    // `ps -p` fails for a pid that is gone, which could not be told from a real failure.
    const { stdout } = await promisify(execFile)(
      '/bin/ps',
      ['-A', '-o', 'pid=,ppid=,pgid=,time=,stat=,lstart='],
      {
        env: { LC_ALL: 'C', TZ: 'UTC' },
        maxBuffer: Infinity,
      },
    );
    return stdout
      .trim()
      .split('\n')
      .map((line) => {
        const [id, parent, group, time = '', state = '', ...started] = line.trim().split(/\s+/);
        return {
          pid: Number(id),
          parent: Number(parent),
          group: Number(group),
          cpuMs: 1000 * time.split(/[:-]/).reduce((total, part) => total * 60 + Number(part), 0),
          started: started.join(' '),
          zombie: state[0] === 'Z',
        };
      })
      .filter((entry) => pid === undefined || entry.pid === pid);
  },
  boot: async () => (await psTable.list(1))[0]?.started ?? '',
};

export const processTable: ProcessTable = process.platform === 'linux' ? procTable : psTable;

function readStat(pid: number): ProcessEntry[] {
  const stat = readProc(`${pid}/stat`);
  if (stat === '') return [];
  // The program's name stands in brackets, and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return [
    {
      pid,
      parent: Number(fields[1]),
      group: Number(fields[2]),
      cpuMs: (Number(fields[11]) + Number(fields[12])) * TICK_MS,
      started: fields[19] ?? '',
      zombie: /[ZX]/.test(fields[0] ?? ''),
    },
  ];
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8').trim();
  } catch {
    // The process has ended, or is another user's.
    return '';
  }
}
