import type { Delivery } from '../../../workflows/issue/notices.ts';
import type { IssueRecord } from '../../../workflows/issue/record.ts';
import { startOf } from '../../agents/excerpt.ts';
import { bullets, code, paragraphs } from '../../markdown/quote.ts';
import type { Point } from '../points.ts';
import type { Audience } from './audience.ts';
import { gistOf, handoffEvidence } from './comments.ts';
import { short } from './evidence.ts';

export interface Round {
  delivery: Delivery;
  /** As it stood before this round's handoff. */
  record: IssueRecord;
  points: (Point & { number: number })[];
  redChecks: number;
  reply: string;
}

const QUOTE_LENGTH = 60;

/** A revision's one comment, which is also its handoff. */
export function revisionComment(round: Round, audience: Audience): string {
  const { delivery, record, points, redChecks, reply } = round;
  const count = points.length + redChecks;
  const isSame = record.handoffs.at(-1)?.sha === delivery.changes.head;
  const told = count > 1 ? `The Builder answers ${count} points below.` : (gistOf(reply) ?? 'See below.');
  const gist = isSame ? `Nothing in the code. ${told}` : told;
  return paragraphs('## Revised', handoffEvidence(gist, delivery, record, audience), revisionAnswers(round));
}

export function revisionAnswers({ delivery, record, points, redChecks, reply }: Round): string {
  const { head } = delivery.changes;
  const unanswered =
    points.length > 1
      ? points.filter(({ number }) => !new RegExp(String.raw`^\W*(point )?${number}\b`, 'im').test(reply))
      : [];
  const fixed = redChecks === 0 ? [] : [`${redChecks} red ${redChecks === 1 ? 'check' : 'checks'}`];
  return paragraphs(
    '### Feedback',
    bullets([...points.map(describePoint), ...fixed]),
    record.handoffs.at(-1)?.sha === head
      ? 'The code did not change.'
      : `The branch is now at ${short(head)}.`,
    unanswered.length > 0 &&
      `The Builder gave no numbered answer to: ${unanswered.map(({ number }) => number).join(', ')}.`,
    '### Answers',
    reply.trim(),
  );
}

function describePoint({ number, author, source, url, place, body }: Round['points'][number]): string {
  const where = [url ? `[${source}](${url})` : source, place && code(place)].filter(Boolean).join(', ');
  return `**${number}** from ${code(author)} (${where}): ${code(startOf(body.trim(), QUOTE_LENGTH))}`;
}
