import ms from 'ms';
import type { TurnResult } from '../../workflows/shared/agent-turn.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { startOf } from './excerpt.ts';
import type { FinishedTurn, ThreadRecord } from './journal.ts';
import { MAX_REPLY_BYTES, replyTooLong, type TurnEnd } from './provider.ts';

const MAX_SUMMARY = 4_000;
/** Models like to set the word in bold. */
const BLOCKED = /^(?:BLOCKED:|\*\*BLOCKED:\*\*|\*\*BLOCKED\*\*:)\s*/;

export type Ending = TurnEnd | { outcome: 'timed_out'; afterMs: number };

/** Turns the way a try ended into what may leave this host: redacted first, and then cut. */
export function finishTurn(
  ending: Ending,
  facts: { thread: ThreadRecord; stderr: string; redactor: Redactor },
): FinishedTurn {
  const { thread, stderr, redactor } = facts;
  const finished = (
    outcome: TurnResult['outcome'],
    text: string,
    reply: string | null = null,
  ): FinishedTurn => ({
    version: 1,
    reply,
    result: {
      outcome,
      summary: startOf(text, MAX_SUMMARY),
      provider: thread.provider,
      model: thread.answeredBy,
      threadUsage: { ...thread.spend, turns: thread.turnKeys.length },
    },
  });

  switch (ending.outcome) {
    case 'replied': {
      if (Buffer.byteLength(ending.reply) > MAX_REPLY_BYTES) return finishTurn(replyTooLong(), facts);
      const reply = redactor.redact(ending.reply).trim();
      return finished(BLOCKED.test(reply) ? 'blocked' : 'replied', reply.replace(BLOCKED, ''), reply);
    }
    case 'failed':
      return finished('failed', `${redactor.redact(ending.reason)}\n\n${stderr}`.trim());
    case 'timed_out':
      return finished(
        'timed_out',
        `The agent was stopped at its time limit of ${ms(ending.afterMs, { long: true })}. Its edits are kept.`,
      );
    case 'thread_lost':
      return finished('thread_lost', "The agent's thread no longer exists on this host.");
  }
}
