import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import pc from 'picocolors';
import type { PlanResult } from '../../workflows/plan/result.ts';
import { interruption, whenAborted } from '../interruption.ts';
import { print, printJson, progress } from '../output.ts';
import { describeResult } from '../plan/display.ts';
import type { DemoOptions } from './demo.ts';
import { PAWL_BIN } from './pawl-process.ts';
import { onStage } from './stage.ts';
import { WORD_COUNT_GOAL, wordCountScript } from './word-count.ts';

const SAMPLE = 'The pawl lets the wheel turn, and the wheel cannot turn back.';

export async function demo({ keep, live, json }: DemoOptions, configPath: string): Promise<void> {
  const interrupted = interruption();
  const write = json ? progress : print;
  await onStage(live ? null : wordCountScript, configPath, async ({ dir, env }) => {
    const model = live
      ? 'is live, on your key'
      : 'is scripted, so its answers are made up. `--live` uses your own key';
    write(
      `${pc.bold('Pawl demo: a goal plan')}\nPawl, Temporal and the Claude binary are real. The model ${model}.\n`,
    );
    await writeFile(join(dir, 'pawl.yaml'), 'dataDir: .pawl\n');
    const project = join(dir, 'project');
    const options = { env, extendEnv: false, cancelSignal: interrupted, forceKillAfterDelay: false } as const;

    write(pc.bold(`$ pawl plan "${WORD_COUNT_GOAL}" --workspace project --execute`));
    // The script's commands are Pawl's own. A live model's still need the user's word.
    const flags = ['--workspace', project, '--execute', '--json', ...(live ? [] : ['--trust-plan'])];
    const { stdout } = await execa(process.execPath, [PAWL_BIN, 'plan', WORD_COUNT_GOAL, ...flags], {
      ...options,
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
      : await execa(process.execPath, ['cli.mjs'], { ...options, cwd: project, input: SAMPLE });
    if (tried) write(`\n${pc.bold(`$ echo "${SAMPLE}" | node cli.mjs`)}\n${tried.stdout}`);
    if (json) printJson({ model: live ? 'live' : 'scripted', result, printed: tried?.stdout ?? null });
    if (!keep) return;
    write(`\nThe project is in ${project} until Ctrl-C ends the demo.`);
    const awake = setInterval(() => {}, 60_000);
    await whenAborted(interrupted);
    clearInterval(awake);
  });
}
