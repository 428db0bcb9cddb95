import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import type { AuditOptions } from '../audit/audit.ts';
import type { EvaluateOptions } from '../lifecycle/evaluate.ts';
import type { ShowOptions } from '../lifecycle/show.ts';
import type { ValidateOptions } from '../lifecycle/validate.ts';
import { configOf, configPath, jsonOption } from './options.ts';

export function addLifecycleCommands(program: Command): void {
  const lifecycle = program.command('lifecycle').description('show, check and apply lifecycles');

  lifecycle
    .command('show')
    .description("print the issue lifecycle in force, with pawl.yaml's rules")
    .addOption(
      new Option('--format <format>', 'how to print it')
        .choices(['text', 'mermaid'])
        .default('text')
        .conflicts('json'),
    )
    .addOption(jsonOption())
    .action(async (options: ShowOptions, command: Command) => {
      const hasConfig =
        program.getOptionValueSource('config') !== 'default' || existsSync(configPath(command));
      (await import('../lifecycle/show.ts')).show(hasConfig ? await configOf(command) : null, options);
    });

  lifecycle
    .command('validate')
    .description('report every fault in a lifecycle file')
    .argument('<file>', 'a file of `entity` and `process` declarations')
    .option('--strict', 'make a missing order an error')
    .option('--fix', 'write missing orders into the file')
    .addOption(jsonOption())
    .action(async (file: string, options: ValidateOptions) => {
      await (await import('../lifecycle/validate.ts')).validate(file, options);
    });

  lifecycle
    .command('evaluate')
    .description('tell progress from motion in a log of moves')
    .argument('<file>', 'a lifecycle file')
    .argument('<events>', 'JSON Lines of {"id", "from", "to", "role", "fields"}, or - for standard input')
    .option('--process <name>', 'the process to use, if the file has several')
    .addOption(jsonOption())
    .action(async (file: string, events: string, options: EvaluateOptions) => {
      await (await import('../lifecycle/evaluate.ts')).evaluate(file, events, options);
    });

  program
    .command('audit')
    .description("tell progress from motion in the team's issues")
    .option('--since <time>', 'a time ago, such as 7d, or a date, such as 2026-03-01', '30d')
    .option('--html <file>', 'also write a page with a timeline for each issue')
    .addOption(jsonOption())
    .action(async (options: AuditOptions, command: Command) => {
      await (await import('../audit/audit.ts')).audit(await configOf(command), options);
    });
}
