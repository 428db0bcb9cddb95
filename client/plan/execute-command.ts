import { join } from 'node:path';
import { claimsOf } from '../../activities/plan/format/faults.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import type { PlanResult } from '../../workflows/plan/result.ts';
import { interruption } from '../interruption.ts';
import { print, printJson } from '../output.ts';
import { printEvent } from '../runs/progress.ts';
import { askYesOrNo } from '../runs/question.ts';
import { realFolder } from '../runs/run-id.ts';
import { admit, type Admitted } from './admit.ts';
import { describePlan, describeResult } from './display.ts';
import { checkSavable, readPlanFile, readStandardInput, save, writtenForm } from './plan-file.ts';
import { type RunOptions, runPlan, type Watch } from './run-plan.ts';

export interface CommonOptions extends RunOptions {
  workspace?: string;
  save?: string;
  quiet?: boolean;
  json?: boolean;
}

export interface ExecuteOptions extends CommonOptions {
  dryRun?: boolean;
}

export async function execute(config: Config, file: string, options: ExecuteOptions): Promise<void> {
  if (options.save !== undefined) {
    if (realFolder(options.save) === realFolder(file)) {
      throw new InputError(`--save would write the result over the plan, ${file}. Name another file.`);
    }
    checkSavable(options.save, 'result', options.force);
  }
  const admitted = await admit(
    config,
    await (file === '-' ? readStandardInput() : readPlanFile(file)),
    options,
  );
  if (options.save !== undefined) checkUnclaimed(options.save, admitted);
  if (options.dryRun) {
    return options.json ? printJson(writtenForm(admitted.plan)) : print(describePlan(admitted.plan));
  }
  const result = await runPlan(config, admitted, { ...options, ...watchFor(options), ask: askYesOrNo });
  printResult(result, options);
  if (options.save !== undefined) await save(options.save, result);
}

function checkUnclaimed(file: string, { plan, workspace }: Admitted): void {
  if (workspace === null) return;
  const real = realFolder(file);
  const claim = claimsOf(plan.tasks).find(({ name }) => realFolder(join(workspace, name)) === real);
  if (claim) {
    throw new InputError(
      `--save would write over ${file}, which task "${claim.task.id}" makes. Name another file.`,
    );
  }
}

export function watchFor({ quiet }: CommonOptions): Watch {
  return { onEvent: quiet ? undefined : printEvent, signal: interruption() };
}

export function printResult(result: PlanResult, { json }: CommonOptions): void {
  if (json) printJson(result);
  else print(describeResult(result));
  if (result.status !== 'completed') process.exitCode = 1;
}
