import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../../config/load.ts';

/** What a process binds, locks or hands to Temporal's workers when it starts. */
function fixedParts({
  dataDir,
  server,
  metrics,
  temporal,
  agent,
  limits,
  waits,
  env,
}: Config): Record<string, unknown> {
  return {
    dataDir,
    server,
    metrics,
    temporal,
    'agent.concurrency': agent.concurrency,
    'agent.isolation': agent.isolation,
    'limits.commandConcurrency': limits.commandConcurrency,
    'waits.drain': waits.drain,
    'the TEMPORAL_ variables': Object.fromEntries(Object.entries(env).filter(isTemporals)),
  };
}

/** The names of the edited settings that only a restart can change. */
export function needingRestart(running: Config, edited: Config): string[] {
  const [before, after] = [fixedParts(running), fixedParts(edited)];
  return Object.keys(before).filter((name) => !isDeepStrictEqual(before[name], after[name]));
}

/** The edited config, with those settings as they are in force. */
export function keepingFixed(running: Config, edited: Config): Config {
  const { dataDir, server, metrics, temporal, agent, limits, waits } = running;
  return {
    ...edited,
    dataDir,
    server,
    metrics,
    temporal,
    agent: { ...edited.agent, concurrency: agent.concurrency, isolation: agent.isolation },
    limits: { ...edited.limits, commandConcurrency: limits.commandConcurrency },
    waits: { ...edited.waits, drain: waits.drain },
    env: Object.fromEntries([
      ...Object.entries(edited.env).filter((variable) => !isTemporals(variable)),
      ...Object.entries(running.env).filter(isTemporals),
    ]),
  };
}

function isTemporals([name]: [string, unknown]): boolean {
  return name.startsWith('TEMPORAL_');
}
