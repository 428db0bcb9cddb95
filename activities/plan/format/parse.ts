import stripJsonComments from 'strip-json-comments';
import { InputError } from '../../../config/input-error.ts';
import { parseYaml } from '../../../config/yaml-file.ts';
import { type Fault, faultsOf, PLAN_LIMITS } from './faults.ts';
import { type Plan, planSchema, withIds } from './schema.ts';

const MAX_FAULTS = 100;
/** Ruby writes the two top keys of a YAML plan as symbols. */
const RUBY_SYMBOL = /^:(?=(?:tasks|expected_answer):)/gm;

/** Reads JSON or YAML. The error lists every fault, with those that `moreFaults` finds, each with its line. */
export async function parsePlan(
  file: string,
  source: string,
  moreFaults: (plan: Plan) => Promise<Iterable<Fault>> = async () => [],
): Promise<Plan> {
  if (Buffer.byteLength(source) > PLAN_LIMITS.bytes) {
    throw new InputError(`${file} is larger than the limit of ${PLAN_LIMITS.bytes} bytes. Split the plan.`);
  }
  const parsed = parseYaml(file, asYaml(source), planSchema);
  const plan = withIds(parsed.value);
  const lines: string[] = [];
  for (const faults of [faultsOf(plan.tasks), await moreFaults(plan)]) {
    for (const { path, message } of faults) {
      if (lines.length === MAX_FAULTS) throw new InputError([...lines, 'More faults follow.'].join('\n'));
      lines.push(`${parsed.place(path)}: ${message}`);
    }
  }
  if (lines.length > 0) throw new InputError(lines.join('\n'));
  return plan;
}

/** JSON is YAML, once its comments are blanked. No line moves, so that faults keep their places. */
function asYaml(source: string): string {
  const json = stripJsonComments(source, { trailingCommas: true });
  try {
    JSON.parse(json);
    return json;
  } catch {
    return source.replaceAll(RUBY_SYMBOL, '');
  }
}
