import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import type { ShowOptions } from '../lifecycle/show.ts';
import { configOf, configPath, jsonOption } from './options.ts';

export function addLifecycleCommands(program: Command): void {
  const lifecycle = program.command('lifecycle').description('show, check and apply lifecycles');

  lifecycle
    .command('show')
    .description("print the issue lifecycle in force, with pawl.yaml's rules")
    .addOption(
      new Option('--format <format>', 'how to print it').choices(['text', 'mermaid']).default('text'),
    )
    .addOption(jsonOption())
    .action(async (options: ShowOptions, command: Command) => {
      const hasConfig =
        program.getOptionValueSource('config') !== 'default' || existsSync(configPath(command));
      (await import('../lifecycle/show.ts')).show(hasConfig ? await configOf(command) : null, options);
    });
}
