import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { readAudit } from '../../activities/audit/audit.ts';
import { connectServices } from '../../activities/issue/context.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { errorCode } from '../../config/text-file.ts';
import { print, printJson, progress } from '../output.ts';
import { auditPage } from './page.ts';
import { parseSince } from './since.ts';
import { auditText } from './text.ts';

export interface AuditOptions {
  since: string;
  html?: string;
  json?: boolean;
}

export async function audit(config: Config, { since, html, json }: AuditOptions): Promise<void> {
  const start = parseSince(since, Date.now());
  const report = await readAudit(await connectServices(config), start);
  if (json) printJson(report);
  else print(auditText(report));
  if (html !== undefined) await savePage(html, auditPage(report));
}

async function savePage(path: string, page: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, page);
  } catch (error) {
    throw new InputError(
      `${path} could not be written (${String(errorCode(error))}). Give --html another file.`,
    );
  }
  progress(`Wrote ${path}.`);
}
