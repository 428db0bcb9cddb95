import { type Artifacts, readRepoArtifacts } from '../../activities/prodify/artifacts/folder.ts';
import { RunStore, type StoredRun } from '../../activities/prodify/store.ts';
import { knownSecrets } from '../../activities/secrets/known-secrets.ts';
import { createRedactor } from '../../activities/secrets/redactor.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { plain, print, printJson } from '../output.ts';
import { requireFolder } from './checkout.ts';
import { currentRun, requireCurrentRun } from './current.ts';
import { describeResolution, describeSummary, summaryOf } from './summary.ts';

interface Flags {
  json?: boolean;
}

const NOTHING: Artifacts = { state: null, executions: null, documents: {} };

async function find(config: Config, given: string): Promise<StoredRun | Artifacts | null> {
  const folder = requireFolder(given);
  return (await currentRun(config, folder)) ?? readRepoArtifacts(folder);
}

export async function next(config: Config, given: string, { json }: Flags): Promise<void> {
  const resolution = (await summaryOf(config, (await find(config, given)) ?? NOTHING)).next;
  if (json) printJson(resolution);
  else print(plain(describeResolution(resolution)));
}

export async function status(config: Config, given: string, { json }: Flags): Promise<void> {
  const found = await find(config, given);
  if (found === null)
    throw new InputError(`${given} has no Prodify run. Start one with \`pawl prodify run\`.`);
  const summary = await summaryOf(config, found);
  if (json) printJson(summary);
  else print(plain(`${describeSummary(summary)}\n${describeResolution(summary.next)}`));
}

export async function evaluate(config: Config, given: string, { json }: Flags): Promise<void> {
  const run = await requireCurrentRun(config, given);
  const { EVALUATION_FILE, evaluationLines, evaluationReport } =
    await import('../../activities/prodify/evaluation-report.ts');
  const evaluator = await import('../../activities/prodify/evaluate.ts');
  const redactor = createRedactor(knownSecrets(config));
  const evaluation = await evaluator.evaluate({ config, redactor }, run, new AbortController().signal);
  await new RunStore(config.dataDir, run.id).write(EVALUATION_FILE, evaluationReport(evaluation));
  if (json) printJson(evaluation);
  else print(plain(evaluationLines(evaluation)));
  if (evaluation.result === 'FAIL') process.exitCode = 1;
}
