import { describeUsage } from '../../activities/agents/usage-wording.ts';
import { type Artifacts, factsOf } from '../../activities/prodify/artifacts/folder.ts';
import { RunStore, snapshotOf, type StoredRun } from '../../activities/prodify/store.ts';
import type { Config } from '../../config/load.ts';
import { type Resolution, resolve } from '../../workflows/prodify/resolver.ts';
import { parseState } from '../../workflows/prodify/state.ts';
import type { Usage } from '../../workflows/shared/agent-turn.ts';

/** A run as `status` shows it. One that Pawl has not taken over has no id, branch or spend. */
export interface Summary {
  run_id: string | null;
  status: string;
  start: string | null;
  branch: string | null;
  artifacts: string | null;
  steps: { id: string; status: 'completed' | 'selected' | 'dropped' | 'pending' }[];
  next: Resolution;
  spend: Usage | null;
}

export function summaryOf(config: Config, found: StoredRun | Artifacts): Summary {
  const run = 'id' in found ? found : null;
  const parsed = parseState(found.state);
  const state = 'state' in parsed ? parsed.state : null;
  const facts = factsOf(found);
  const statusOf = (id: string): Summary['steps'][number]['status'] => {
    if (state?.completed_step_ids.includes(id)) return 'completed';
    if (run?.settings.dropped.includes(id)) return 'dropped';
    return state?.selected_refactor_step === id ? 'selected' : 'pending';
  };
  return {
    run_id: run?.id ?? null,
    status: state?.status ?? 'unreadable',
    start: run?.settings.start ?? null,
    branch: run && run.progress.head !== run.settings.start ? run.settings.branch : null,
    artifacts: run && new RunStore(config.dataDir, run.id).artifacts,
    steps: (facts.steps ?? []).map((id) => ({ id, status: statusOf(id) })),
    next: resolve(run ? snapshotOf(run) : facts),
    spend: run?.progress.spend ?? null,
  };
}

export function describeSummary({ run_id, status, branch, artifacts, steps, spend }: Summary): string {
  return [
    `${run_id ?? "The repo's own run"}: ${status}`,
    ...steps.map((step) => `  ${step.status.padEnd(9)}  ${step.id}`),
    branch && `Branch: ${branch}`,
    artifacts && `Artifacts: ${artifacts}`,
    spend && `Spend: ${describeUsage(spend)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function describeResolution({
  decision,
  resolved_task,
  reason,
  resume_condition,
  state_requirements,
}: Resolution): string {
  return [
    `Next: ${[decision, resolved_task].filter(Boolean).join(' ')}`,
    `Reason: ${reason}`,
    `Condition: ${resume_condition}`,
    ...state_requirements.map((requirement) => `Requires: ${requirement}`),
  ].join('\n');
}
