import { type ProcessEntry, processTable } from '../process/process-table.ts';

const LOOKS_PER_STALL = 4;
/** A program that only waits still wakes now and then. */
const BUSY_SHARE = 0.05;

interface Pulse {
  pid: number;
  /** How many processes stand between Pawl and the program itself. */
  wrappers: number;
  stallMs: number;
  alive(): void;
}

/** A program reports no tool calls, so a child process or a busy CPU stands for one. Returns what ends the watch. */
export function watchPulse(pulse: Pulse): () => void {
  const everyMs = pulse.stallMs / LOOKS_PER_STALL;
  let cpuBefore = 0;
  async function look(): Promise<void> {
    const family = familyOf(pulse.pid, await processTable.list());
    const cpu = family.reduce((total, { cpuMs }) => total + cpuMs, 0);
    if (family.length > pulse.wrappers + 1 || cpu - cpuBefore > everyMs * BUSY_SHARE) pulse.alive();
    cpuBefore = cpu;
  }
  // Where Pawl cannot look, it cannot call the agent silent.
  const timer = setInterval(() => void look().catch(() => pulse.alive()), everyMs);
  return () => clearInterval(timer);
}

function familyOf(pid: number, all: readonly ProcessEntry[]): ProcessEntry[] {
  const family = new Set(all.filter((entry) => entry.pid === pid));
  for (const member of family) {
    for (const entry of all) if (entry.parent === member.pid && !entry.zombie) family.add(entry);
  }
  return [...family];
}
