import { InputError } from '../../config/input-error.ts';
import { loadConfig, loadOptionalConfig } from '../../config/load.ts';
import { wholeNumber } from '../../config/values.ts';
import type { PlanResult } from '../../workflows/plan/result.ts';
import { admit } from './admit.ts';
import { readPlanFile } from './plan-file.ts';
import { type RunOptions, runPlan, type Watch } from './run-plan.ts';

export interface ExecutePlanOptions extends RunOptions, Watch {
  /** The config file. Without it, `./pawl.yaml` is read if it exists. */
  config?: string;
  workspace?: string;
}

/** What `pawl execute` does, for a program. `plan` is a file's path, or the plan itself. */
export async function executePlan(
  plan: string | object,
  options: ExecutePlanOptions = {},
): Promise<PlanResult> {
  if (!wholeNumber(1, 256).optional().safeParse(options.maxConcurrency).success) {
    throw new InputError('maxConcurrency must be a whole number from 1 to 256.');
  }
  const config = await (options.config === undefined
    ? loadOptionalConfig('./pawl.yaml')
    : loadConfig(options.config));
  const source =
    typeof plan === 'string'
      ? await readPlanFile(plan)
      : { name: 'plan', text: JSON.stringify(plan, null, 2), folder: '.' };
  return runPlan(config, await admit(config, source, options), options);
}
