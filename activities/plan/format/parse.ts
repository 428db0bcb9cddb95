import stripJsonComments from 'strip-json-comments';
import { InputError } from '../../../config/input-error.ts';
import { parseYaml, type YamlFile } from '../../../config/yaml-file.ts';
import { type Fault, faultsOf, PLAN_LIMITS } from './faults.ts';
import { outlineSchema, type Plan, planSchema, withIds, type Written } from './schema.ts';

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
  const lines: string[] = [];
  const note = (line: string): void => {
    if (lines.length === MAX_FAULTS) throw new InputError([...lines, 'More faults follow.'].join('\n'));
    lines.push(line);
  };
  const noteRefusal = (error: unknown): [] => {
    if (!(error instanceof InputError)) throw error;
    error.message.split('\n').forEach(note);
    return [];
  };

  const yaml = asYaml(source);
  let parsed: YamlFile<Written>;
  try {
    parsed = parseYaml(file, yaml, planSchema);
  } catch (error) {
    // Past a slip in the syntax nothing can be made out, and this throws it again.
    parsed = parseYaml(file, yaml, outlineSchema);
    noteRefusal(error);
  }
  const plan = withIds(parsed.value);
  for (const faults of [faultsOf(plan.tasks), await moreFaults(plan).catch(noteRefusal)]) {
    for (const { path, message } of faults) note(`${parsed.place(path)}: ${message}`);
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
