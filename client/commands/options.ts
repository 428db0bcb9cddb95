import { type Command, Option } from 'commander';
import type { Config } from '../../config/load.ts';

export function jsonOption(): Option {
  return new Option('--json', 'print one JSON value on standard output');
}

export function configPath(command: Command): string {
  return command.optsWithGlobals<{ config: string }>().config;
}

export async function configOf(command: Command): Promise<Config> {
  const { loadConfig } = await import('../../config/load.ts');
  return loadConfig(configPath(command));
}
