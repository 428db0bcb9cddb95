import { totalUsage, type Usage } from '../shared/agent-turn.ts';
import type { Lane } from '../shared/queues.ts';
import { emit, runActivities, type RunInput, showRun } from '../shared/run.ts';
import type { HygieneActivities } from './activities.ts';

/** One hygiene run: its activities, what it has spent, and what it tells a person. */
export interface Run {
  step(summary: string, lane?: Lane): HygieneActivities;
  spent(usage: Usage): void;
  tell(type: string, text: string): void;
  complete(text: string): void;
}

export function openRun(input: RunInput): Run {
  let spend = totalUsage([]);
  return {
    step: (summary, lane = 'quick') => runActivities<HygieneActivities>(input, lane, summary),
    spent(usage) {
      spend = totalUsage([spend, usage]);
    },
    tell(type, text) {
      emit(input, { type, text });
      showRun(input, { status: 'running', detail: text, spend });
    },
    complete: (detail) => showRun(input, { status: 'completed', detail, spend }),
  };
}
