import type { Child } from '../../../workflows/issue/facts.ts';
import { bullets, code, paragraphs } from '../../markdown/quote.ts';

const NOTES: Partial<Record<Child['progress'], string>> = {
  needs_person: '**needs a person**',
  not_started: '**not started**: hand it to Pawl, or do it yourself',
  out_of_scope: "**not started**: it is outside the teams, labels and projects in Pawl's config",
};

/** Pawl keeps it up to date. */
export function childrenComment(children: readonly Child[]): string {
  return paragraphs(
    '## Sub-issues',
    `${tally(children)} Pawl builds each once its blockers have ended, and closes this issue after the last.`,
    bullets(
      children.map(
        ({ key, url, title, statusName, progress }) =>
          `[${key}](${url}) ${code(title)}: ${NOTES[progress] ?? code(statusName)}`,
      ),
    ),
    'Each is reviewed, and can be stopped, on its own issue.',
  );
}

export function childrenDoneComment(children: readonly Child[]): string {
  return paragraphs('## Done', `Every sub-issue has ended. ${tally(children)}`);
}

function tally(children: readonly Child[]): string {
  const count = (progress: Child['progress']): number =>
    children.filter((child) => child.progress === progress).length;
  const canceled = count('canceled') > 0 ? `, and ${count('canceled')} canceled` : '';
  return `${count('done')} of ${children.length} done${canceled}.`;
}
