import ms from 'ms';
import type { IssueRef } from '../../../workflows/issue/activities.ts';
import type { TurnResult } from '../../../workflows/shared/agent-turn.ts';
import { code, codeBlock, paragraphs } from '../../markdown/quote.ts';

export const HEADING = '## Progress';

const ENDINGS: Record<TurnResult['outcome'] | 'interrupted', string> = {
  replied: 'has finished its turn',
  blocked: 'has ended its turn with a question',
  failed: 'could not finish its turn',
  timed_out: 'was stopped at its time limit',
  stalled: 'was stopped after a long silence',
  over_budget: 'was stopped at its budget',
  thread_lost: 'has lost its thread',
  interrupted: 'was interrupted, and its work is kept',
};

/** It names the time, since it stays as it is once a person has moved the issue. */
export function workingComment(
  { key }: IssueRef,
  { since, now, lines }: { since: number; now: number; lines: readonly string[] },
): string {
  const time = new Date(now).toISOString().slice(11, 16);
  return paragraphs(
    HEADING,
    `At ${time} UTC the Builder had been working for ${ms(now - since, { long: true })}.`,
    lines.length > 0 && paragraphs('Its latest steps:', codeBlock(lines.join('\n'))),
    `${code(`pawl logs ${key} --follow`)} shows more.`,
  );
}

export function endedComment({ key }: IssueRef, ending: keyof typeof ENDINGS): string {
  return paragraphs(
    HEADING,
    `The Builder ${ENDINGS[ending]}. ${code(`pawl logs ${key}`)} has the transcript.`,
  );
}
