import { startOf } from '../../agents/excerpt.ts';
import { bullets, code, paragraphs } from '../../markdown/quote.ts';
import { sha256 } from '../../storage/stable-id.ts';
import { roleOf } from '../brief.ts';
import type { Plan, Task } from '../format/schema.ts';

const MAX_TITLE_LENGTH = 120;
/** Linear does not say what its limit is. */
const MAX_PART_LENGTH = 20_000;

interface IssueText {
  title: string;
  description: string;
}

/** Tells one plan for a goal from another. */
export function fingerprintOf({ tasks }: Plan): string {
  return sha256(JSON.stringify(tasks)).slice(0, 12);
}

export function parentText(plan: Plan): IssueText {
  const { goal = '', tasks } = plan;
  const list = bullets(tasks.map(({ id, description }) => `${code(id)}: ${titleOf(description)}`));
  const description = paragraphs(
    startOf(goal, MAX_PART_LENGTH),
    '## Tasks',
    startOf(list, MAX_PART_LENGTH),
    `Pawl filed these as sub-issues, from plan ${code(fingerprintOf(plan))}.`,
  );
  return { title: titleOf(goal), description };
}

export function subIssueText(task: Task, repo: string | null): IssueText {
  const section = (title: string, body: string): string | false =>
    body !== '' && `## ${title}\n\n${startOf(body, MAX_PART_LENGTH)}`;
  const files = task.artifact_specs.map(({ name, description, verify }) =>
    [code(name), description, verify && `It must pass ${code(verify)}.`].filter(Boolean).join(' – '),
  );
  const needs = Object.entries(task.needs).map(([name, id]) => `${name}: the work of task ${code(id)}`);
  // The first such heading counts, so the user's choice stands before anything that a model wrote.
  const description = paragraphs(
    section('Target repo', repo ?? ''),
    section('Task', task.description),
    section('Files', bullets(files)),
    section('Builds on', bullets(needs)),
    section('Role', roleOf(task)),
  );
  return { title: titleOf(task.description), description };
}

function titleOf(text: string): string {
  return startOf(text.split('\n', 1)[0] ?? '', MAX_TITLE_LENGTH);
}
