import { dirname, join } from 'node:path';
import type { Config } from '../../config/load.ts';
import { excerptOf } from '../validation/excerpt.ts';
import { endStrayShell, withShell } from '../validation/shell.ts';
import { removeFolder } from '../workspace/folders.ts';
import { typeOf } from './brief.ts';
import type { Collected } from './files/collect.ts';
import { placeFiles } from './files/place.ts';
import type { ArtifactSpec, Plan } from './format/schema.ts';
import type { RunningTask } from './running-task.ts';
import { ensureCopy, fenceOf } from './workspace.ts';

const EXCERPT_CHARS = 3000;

export function commandsOf(config: Config, spec: ArtifactSpec): string[] {
  return [typeOf(config, spec).verify, spec.verify].filter((command) => command !== undefined);
}

/** The commands that may run only if the user agrees. */
export function needingConsent(plan: Plan, isIsolated: boolean): string[] {
  if (plan.written_by !== 'model' || isIsolated) return [];
  return [
    ...new Set(plan.tasks.flatMap((task) => task.artifact_specs.flatMap(({ verify }) => verify ?? []))),
  ];
}

/**
 * What the first failing command said, or null. The commands run in a fresh copy that holds only what the
 * workspace will, so neither a file that is not kept nor an edited test can make them pass.
 */
export async function runVerifyCommands(
  running: RunningTask,
  files: readonly Collected[],
  signal: AbortSignal,
): Promise<string | null> {
  const { config, redactor, host } = running.context;
  const runs = new Map(
    running.task.artifact_specs.flatMap((spec) => {
      const { verify: ofType } = typeOf(config, spec);
      // A plan often gives several files one command, such as `npm test`, which need run only once.
      return commandsOf(config, spec).map((command) => {
        const isPerFile = command === ofType || command.includes('PAWL_ARTIFACT');
        return [isPerFile ? `${command}\0${spec.name}` : command, { command, spec, ofType }] as const;
      });
    }),
  );
  if (runs.size === 0) return null;

  const place = { path: join(running.folder, 'verify'), stateDir: running.folder, gitDirs: [] };
  await endStrayShell(place);
  await removeFolder(place.path);
  await ensureCopy(await running.source(), place.path, signal);
  await placeFiles(place.path, files);

  const configDir = dirname(config.file);
  const { workspace } = running.execution;
  const settings = {
    passEnv: ['PAWL_ARTIFACT', 'PAWL_CONFIG_DIR'],
    caches: [],
    network: config.plans.verifyNetwork,
    hosts: config.agent.network,
    timeoutMs: config.waits.command,
  };
  for (const { command, spec, ofType } of runs.values()) {
    const env = { ...config.env, PAWL_ARTIFACT: `./${spec.name}`, PAWL_CONFIG_DIR: configDir };
    const gitDirs = [
      fenceOf(place.path),
      ...(workspace === null ? [] : [workspace]),
      ...(command === ofType ? [configDir] : []),
    ];
    const site = { ...place, gitDirs };
    const { result, output } = await withShell({ ...host, redactor, env }, site, settings, signal, (shell) =>
      shell(command),
    );
    if (result.outcome === 'passed') continue;
    const how = result.outcome === 'timed_out' ? 'timed out' : `exited with code ${result.exitCode}`;
    return `${spec.name} fails \`${result.command}\`, which ${how}.\n${excerptOf(output, EXCERPT_CHARS)}`.trim();
  }
  return null;
}
