import { scratchReportSchema } from '../../activities/hygiene/report/schema.ts';
import { refuseNewerStore } from '../../activities/hygiene/report/store.ts';
import { requireScopeMatch, scanDocs } from '../../activities/hygiene/scan/scan.ts';
import { readScratch } from '../../activities/hygiene/scratch.ts';
import { createRedactor } from '../../activities/secrets/redactor.ts';
import { uninterrupted } from '../../activities/workspace/workspace.ts';
import type { Config } from '../../config/load.ts';
import type { CheckOrder } from '../../workflows/hygiene/activities.ts';
import { counted, print, printJson, progress } from '../output.ts';
import { runHygiene } from './run.ts';
import { checkOrderOf, type NarrowingOptions, rootOf } from './target.ts';
import { reportView, signalsView, skippedView } from './views.ts';

export interface CheckOptions extends NarrowingOptions {
  scanOnly?: boolean;
  json?: boolean;
}

export async function check(config: Config, path: string, options: CheckOptions): Promise<void> {
  const root = rootOf(path);
  const order = checkOrderOf(root, options);
  if (options.scanOnly) return scanOnly(config, root, order, options.json === true);

  await requireCheckable(root, order);
  const { runId } = await runHygiene(config, root, 'Check', order);
  const { report } = await readScratch(config.dataDir, runId, 'report', scratchReportSchema);
  for (const line of skippedView(report.scan)) progress(line);
  if (options.json) printJson(report);
  else print(reportView(root, report));
}

/** Bad input shows at once, before a server starts or a model is paid. */
export async function requireCheckable(root: string, { scope }: CheckOrder): Promise<void> {
  await refuseNewerStore(root);
  requireScopeMatch(root, scope);
}

async function scanOnly(
  { hygiene, env }: Config,
  root: string,
  order: CheckOrder,
  json: boolean,
): Promise<void> {
  requireScopeMatch(root, order.scope);
  const request = { root, ...order, ignore: hygiene.ignore };
  const scan = await scanDocs(request, { env, redactor: createRedactor([]) }, uninterrupted());
  const signals = scan.shortlist.flatMap((doc) => doc.signals);
  const errors = signals.filter(({ severity }) => severity === 'error').length;
  const summary = `${counted(scan.facts.files_scanned, 'doc')} scanned: ${counted(errors, 'error')}, ${counted(signals.length - errors, 'hint')}.`;

  for (const line of skippedView(scan.facts)) progress(line);
  if (json) printJson({ shortlist: scan.shortlist });
  else print([...signalsView(scan), summary].join('\n'));
  if (errors > 0) process.exitCode = 1;
}
