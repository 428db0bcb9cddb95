import { type Command, Option } from 'commander';
import type { Config } from '../../config/load.ts';
import { configPath, jsonOption } from '../commands/options.ts';

export function addRunOptions(command: Command): Command {
  return command
    .option('--agent <name>', 'the agent, in place of agent.provider')
    .option('--agent-command <command>', 'a program to use as the agent, such as "node ./agent.mjs"')
    .option('--model <name>', "the agent's model, in place of agent.model")
    .addOption(jsonOption());
}

export function issueOption(): Option {
  return new Option(
    '--issue <team>',
    'as --pr, and file it in Linear, for review, revision and the merge',
  ).implies({ pr: true });
}

/** Only a file that `--config` names must exist. */
export async function runConfigOf(command: Command): Promise<Config> {
  const { loadConfig, loadOptionalConfig } = await import('../../config/load.ts');
  const { withAgentFlags } = await import('./agent-flags.ts');
  const isNamed = command.getOptionValueSourceWithGlobals('config') === 'cli';
  const config = await (isNamed ? loadConfig : loadOptionalConfig)(configPath(command));
  return withAgentFlags(config, command.opts());
}
