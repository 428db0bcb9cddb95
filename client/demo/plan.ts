import { join } from 'node:path';
import { execa } from 'execa';
import pc from 'picocolors';
import type { PlanResult } from '../../workflows/plan/result.ts';
import { describeResult } from '../plan/display.ts';
import { PAWL_BIN } from './pawl-process.ts';
import { type DemoOptions, onStage } from './stage.ts';
import { WORD_COUNT_GOAL, wordCountScript } from './word-count.ts';

const SAMPLE = 'The pawl lets the wheel turn, and the wheel cannot turn back.';

export async function demo(options: DemoOptions): Promise<void> {
  const { live } = options;
  await onStage(wordCountScript, options, async ({ dir, env, interrupted, write }) => {
    const model = live
      ? 'is live, on your key'
      : 'is scripted, so its answers are made up. `--live` uses your own key';
    write(
      `${pc.bold('Pawl demo: a goal plan')}\nPawl, Temporal and the Claude binary are real. The model ${model}.\n`,
    );
    const project = join(dir, 'project');
    const how = { env, extendEnv: false, cancelSignal: interrupted, forceKillAfterDelay: false } as const;

    write(pc.bold(`$ pawl plan "${WORD_COUNT_GOAL}" --workspace project --execute`));
    // The script's commands are Pawl's own. A live model's still need the user's word.
    const flags = ['--workspace', project, '--execute', '--json', ...(live ? [] : ['--trust-plan'])];
    const { stdout } = await execa(process.execPath, [PAWL_BIN, 'plan', WORD_COUNT_GOAL, ...flags], {
      ...how,
      cwd: dir,
      stdin: 'inherit',
      stderr: 'inherit',
      reject: false,
    });
    const result = stdout === '' ? null : (JSON.parse(stdout) as PlanResult);
    if (result !== null) write(`\n${describeResult(result)}`);
    if (result?.status !== 'completed') throw new Error('The demo ended before its plan completed.');

    // What a live model wrote is not run outside isolation.
    const tried = live
      ? null
      : await execa(process.execPath, ['cli.mjs'], { ...how, cwd: project, input: SAMPLE });
    if (tried) write(`\n${pc.bold(`$ echo "${SAMPLE}" | node cli.mjs`)}\n${tried.stdout}`);
    return { result: { result, printed: tried?.stdout ?? null }, kept: `The project is in ${project}.` };
  });
}
