import ms from 'ms';
import pc from 'picocolors';
import { readReport, readStamps } from '../../activities/hygiene/report/store.ts';
import type { Config } from '../../config/load.ts';
import { print, printJson } from '../output.ts';
import { rootOf } from './target.ts';
import { reportView } from './views.ts';

/** Reads two files, and no doc: a start-up hook runs this. */
export async function status(config: Config, path: string, { json }: { json?: boolean }): Promise<void> {
  const root = rootOf(path);
  const [{ last_check, last_clean }, report] = await Promise.all([readStamps(root), readReport(root)]);
  const overdue = last_check === null || ageOf(last_check) > config.hygiene.remindAfter;
  if (json) return printJson({ last_check, last_clean, overdue, report });

  print(`Last check: ${when(last_check)}\nLast clean: ${when(last_clean)}`);
  if (report !== null) print(reportView(root, report));
  if (overdue) print(pc.yellow(`A check is overdue. Run \`pawl hygiene check ${path}\`.`));
}

function when(time: string | null): string {
  return time === null ? 'never' : `${time} (${ms(Math.max(1000, ageOf(time)), { long: true })} ago)`;
}

function ageOf(time: string): number {
  return Date.now() - Date.parse(time);
}
