import { evaluationLines } from '../../activities/prodify/evaluation-report.ts';
import { RunStore, type StoredRun } from '../../activities/prodify/store.ts';
import type { Config } from '../../config/load.ts';
import type { ProdifyEnding } from '../../workflows/prodify/activities.ts';
import type { Evaluation } from '../../workflows/prodify/evaluation.ts';
import type { RunIssue } from '../../workflows/shared/run-issue.ts';
import { interruption } from '../interruption.ts';
import { plain, print, printJson } from '../output.ts';
import { executeRun } from '../runs/execute.ts';
import { printEvent } from '../runs/progress.ts';
import { describeSummary, type Summary, summaryOf } from './summary.ts';

export interface RunResult extends Summary {
  detail: string;
  evaluation: Evaluation | null;
  pull_request: string | null;
  issue: RunIssue | null;
}

const WAYS_ON =
  'Go on with `pawl prodify resume`. For a step, add --retry, --drop, --widen PATH or --attempts N.';

export async function carryOut(
  config: Config,
  { id, settings }: StoredRun,
  { json }: { json?: boolean },
): Promise<void> {
  const request = { config, runId: id, folder: settings.repo, workflow: 'prodifyWorkflow', args: [] };
  const { status, detail, evaluation, pullRequest, issue } = await executeRun<ProdifyEnding>({
    ...request,
    onEvent: printEvent,
    signal: interruption(),
  });
  const store = new RunStore(config.dataDir, id);
  const run = await store.read();
  if (status !== 'completed') process.exitCode = 1;
  const summary = { ...summaryOf(config, run), status };
  if (json)
    return printJson({
      ...summary,
      detail,
      evaluation,
      pull_request: pullRequest,
      issue,
    } satisfies RunResult);

  const advice = run.progress.hasBaseline
    ? WAYS_ON
    : 'No agent was paid. Mend this, and run the command again.';
  const parts = [
    describeSummary(summary),
    evaluation && evaluationLines(evaluation),
    pullRequest && `Pull request: ${pullRequest}`,
    issue && `Issue ${issue.key}: ${issue.url}`,
    status !== 'completed' && `${detail}\n${advice}`,
  ];
  print(plain(`\n${parts.filter(Boolean).join('\n\n')}`));
}
