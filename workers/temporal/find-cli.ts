import { resolve } from 'node:path';
import which from 'which';
import { messageOf } from '../../activities/failures.ts';
import { InputError } from '../../config/input-error.ts';
import { devServerHelp } from './cli-help.ts';
import { type CliSource, fromCondaForge, fromSdkDownload, inCache, onPath } from './cli-sources.ts';

export interface FindCliOptions {
  /** `temporal.cli` from the config. It wins over the variable PAWL_TEMPORAL_CLI. */
  cli?: string;
  env?: NodeJS.ProcessEnv;
  onProgress?: (message: string) => void;
  sources?: readonly CliSource[];
}

/** The absolute path of a Temporal CLI that runs, installed into Pawl's cache if the machine has none. */
export async function findTemporalCli({
  cli,
  env = process.env,
  onProgress = () => undefined,
  sources = [onPath, inCache, fromCondaForge, fromSdkDownload],
}: FindCliOptions = {}): Promise<string> {
  if (cli) return namedBy('temporal.cli', cli, env);
  if (env['PAWL_TEMPORAL_CLI']) return namedBy('PAWL_TEMPORAL_CLI', env['PAWL_TEMPORAL_CLI'], env);

  const tried: string[] = [];
  for (const source of sources) {
    try {
      return await source.find({ env, onProgress });
    } catch (error) {
      tried.push(`  - ${source.name}: ${messageOf(error)}`);
    }
  }
  throw new InputError(
    [
      "Pawl needs Temporal's CLI, and could neither find nor install it. It tried:",
      ...tried,
      'Install it with `brew install temporal`, or as https://docs.temporal.io/cli describes.',
      'Then put it on PATH, or give its path as PAWL_TEMPORAL_CLI or as temporal.cli in pawl.yaml.',
    ].join('\n'),
  );
}

async function namedBy(setting: string, value: string, env: NodeJS.ProcessEnv): Promise<string> {
  const program = await which(value, { path: env['PATH'], nothrow: true });
  if (program && (await devServerHelp(program))) return resolve(program);
  const fault = program ? "is not Temporal's CLI" : 'is not a program that can be run';
  throw new InputError(
    `${setting} names ${value}, which ${fault}. Correct it, or remove it to let Pawl find the CLI.`,
  );
}
