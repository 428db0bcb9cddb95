import { accessSync, constants, existsSync, readFileSync, statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import getRawBody from 'raw-body';
import writeFileAtomic from 'write-file-atomic';
import { stringify } from 'yaml';
import { PLAN_LIMITS } from '../../activities/plan/format/faults.ts';
import type { Plan } from '../../activities/plan/format/schema.ts';
import { InputError } from '../../config/input-error.ts';
import { decodeText, readTextFile } from '../../config/text-file.ts';

/** A plan as a person or a model wrote it. */
export interface PlanText {
  /** What errors call it. */
  name: string;
  text: string;
  /** What its `workspace` is relative to. */
  folder: string;
}

export async function readPlanFile(file: string): Promise<PlanText> {
  const text = await readTextFile(file, PLAN_LIMITS.bytes);
  if (text === null)
    throw new InputError(`${file} does not exist. \`pawl plan GOAL --save FILE\` writes a plan.`);
  return { name: file, text, folder: dirname(resolve(file)) };
}

export async function readStandardInput(): Promise<PlanText> {
  const name = 'standard input';
  const bytes = await getRawBody(process.stdin, { limit: PLAN_LIMITS.bytes }).catch(() => {
    throw new InputError(
      `${name} cannot be read within the limit of ${PLAN_LIMITS.bytes} bytes. Split the plan.`,
    );
  });
  return { name, text: decodeText(bytes, name), folder: process.cwd() };
}

/** Without its empty lists, which a person would only have to read past. */
export function writtenForm(plan: Plan): object {
  const isEmpty = (value: unknown): boolean =>
    typeof value === 'object' && value !== null && Object.keys(value).length === 0;
  const { tasks, expected_answer, ...head } = plan;
  const trimmed = tasks.map((task) =>
    Object.fromEntries(Object.entries(task).filter(([, value]) => !isEmpty(value))),
  );
  return { ...head, tasks: trimmed, expected_answer };
}

const MAX_SAVED_BYTES = 100_000_000;
/** The line, in JSON or YAML, by which a file that Pawl saved is known. */
const SAVED_MARKS = {
  plan: /^(?:  "written_by": "model",|written_by: model)$/m,
  result: /^(?:  "total_size"|total_size): \d+,?$/m,
};

/**
 * Asked before the work, so that nothing that was paid for is lost to a slip in a path. Unforced, it replaces
 * only what the same command saved, so that the command can be run again.
 */
export function checkSavable(file: string, kind: keyof typeof SAVED_MARKS, force = false): void {
  checkWritable(dirname(resolve(file)));
  if (!existsSync(file)) return;
  const stats = statSync(file);
  if (!stats.isFile()) throw new InputError(`${file} is a folder or a device. Name a file.`);
  if (force || stats.size === 0) return;
  if (stats.size <= MAX_SAVED_BYTES && SAVED_MARKS[kind].test(readFileSync(file, 'utf8'))) return;
  throw new InputError(
    `${file} is there already, and is no ${kind} that Pawl saved. Name another file, or pass --force to overwrite it.`,
  );
}

/** The folder need not exist yet. */
export function checkWritable(folder: string): void {
  if (!existsSync(folder)) return checkWritable(dirname(folder));
  if (!statSync(folder).isDirectory()) throw new InputError(`${folder} is a file. Name a folder.`);
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    throw new InputError(`${folder} may not be written. Check its permissions, or name another folder.`);
  }
}

export async function save(file: string, value: object): Promise<void> {
  const text = /\.ya?ml$/i.test(file) ? stringify(value) : `${JSON.stringify(value, null, 2)}\n`;
  await mkdir(dirname(resolve(file)), { recursive: true });
  await writeFileAtomic(file, text);
}
