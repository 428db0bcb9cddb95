import ms from 'ms';
import type { TurnResult } from '../../workflows/shared/agent-turn.ts';
import { splitAtMark } from '../markdown/marks.ts';
import { paragraphs } from '../markdown/quote.ts';
import { maskLookalikes } from '../secrets/patterns.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { endOf, startOf } from './excerpt.ts';
import type { FinishedTurn, ThreadRecord } from './journal.ts';
import type { Stop } from './limits.ts';
import { MAX_REPLY_BYTES, replyTooLong, type Traits, type TurnEnd, type TurnRequest } from './provider.ts';
import { describeUsage } from './usage-wording.ts';

const MAX_SUMMARY = 4_000;
const MAX_LAST_WORDS = 1_000;
/** Leaves room in a comment for Pawl's own lines. */
const MAX_ANSWER = 58_000;

export type Ending = TurnEnd | Stop;

interface Facts {
  request: Pick<TurnRequest, 'key' | 'repliesWithDocument'>;
  thread: ThreadRecord;
  traits: Traits;
  stderr: string;
  /** The agent's last message, in a turn that gave no reply. */
  said: string;
  redactor: Redactor;
}

type Words = Partial<Pick<FinishedTurn, 'reply'> & Pick<TurnResult, 'lastWords' | 'answer'>>;

/** Turns the way a try ended into what may leave this host: redacted first, and then cut. */
export function finishTurn(ending: Ending, facts: Facts): FinishedTurn {
  const { request, thread, traits, stderr, said, redactor } = facts;
  const safe = (text: string): string => maskLookalikes(redactor.redact(text)).trim();
  const threadUsage = { ...thread.spend, turns: thread.turnKeys.length };
  const kept = traits.pushesBranch ? 'What it pushed is kept.' : 'Its edits are kept.';
  const finished = (
    outcome: TurnResult['outcome'],
    text: string,
    { reply = null, lastWords = safe(said || stderr), answer }: Words = {},
  ): FinishedTurn => ({
    version: 1,
    reply,
    result: {
      outcome,
      summary: startOf(text, MAX_SUMMARY),
      ...(lastWords !== '' && { lastWords: endOf(lastWords, MAX_LAST_WORDS) }),
      ...(answer !== undefined && { answer: startOf(answer, MAX_ANSWER) }),
      provider: thread.provider,
      model: thread.answeredBy,
      threadUsage,
      ...idsOf(thread, traits, request.key),
      ...('lossReason' in ending && { lossReason: ending.lossReason }),
    },
  });

  switch (ending.outcome) {
    case 'replied': {
      if (Buffer.byteLength(ending.reply) > MAX_REPLY_BYTES) return finishTurn(replyTooLong(), facts);
      const reply = safe(ending.reply);
      const question = splitAtMark(reply, 'BLOCKED');
      if (question && !(request.repliesWithDocument && question.before !== ''))
        return finished('blocked', question.after, { reply, lastWords: question.before });
      const found = splitAtMark(reply, 'ANSWER');
      // A finding may stand above a short conclusion.
      const answer = found ? paragraphs(found.after, found.before) : undefined;
      return finished('replied', reply, { reply, lastWords: reply || safe(stderr), answer });
    }
    case 'failed':
      return finished('failed', safe(`${ending.reason}\n\n${stderr}`), { lastWords: safe(said) });
    case 'timed_out':
      return finished(
        'timed_out',
        `The agent was stopped at its time limit of ${ms(ending.afterMs, { long: true })}. ${kept}`,
      );
    case 'stalled':
      return finished(
        'stalled',
        `The agent was stopped after ${ms(ending.afterMs, { long: true })} with no sign of life. ${kept}`,
      );
    case 'over_budget':
      return finished(
        'over_budget',
        `The agent was stopped at its budget. Its thread has used: ${describeUsage(threadUsage)}. ${kept}`,
      );
    case 'thread_lost':
      return finished('thread_lost', "The agent's thread no longer exists.");
  }
}

function idsOf(thread: ThreadRecord, traits: Traits, key: string): Pick<TurnResult, 'agentId' | 'runId'> {
  const { nativeId, lastRun, turnKeys } = thread;
  if (nativeId === null) return {};
  if (lastRun?.turnKey === key) return { agentId: nativeId, runId: lastRun.id };
  return { agentId: nativeId, ...(!traits.hostsThreads && turnKeys.includes(key) && { runId: key }) };
}
