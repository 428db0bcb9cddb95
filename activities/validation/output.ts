import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { Redactor } from '../secrets/redactor.ts';
import { fileNameFor } from '../storage/stable-id.ts';
import { readStored, writeStored } from '../storage/stored-file.ts';
import { failureLines } from './excerpt.ts';

const KEPT_CHARS = 500_000;

const logSchema = z.object({
  version: z.literal(1),
  /** If so, the last run is the failure. */
  failed: z.boolean(),
  runs: z.array(z.object({ command: z.string(), output: z.string() })),
});
export type OutputLog = z.infer<typeof logSchema>;

/** Collects output as plain, redacted text. Past its limit it keeps the end, and the failed tests before it. */
export function collectOutput(redactor: Redactor): { write(text: string): void; text(): string } {
  let earlier: string | null = null;
  let recent = '';
  const clean = (text: string): string =>
    redactor.redact(stripVTControlCharacters(text).replaceAll('\0', '').replaceAll(/\r\n?/g, '\n'));
  return {
    write(text) {
      recent += text;
      if (recent.length <= 2 * KEPT_CHARS) return;
      const cleaned = clean(recent);
      const limit = Math.max(0, cleaned.length - KEPT_CHARS);
      const lineStart = cleaned.indexOf('\n', limit) + 1;
      // An endless line is cut anywhere, but never near its end, where a secret may be half written.
      const cut = lineStart > 0 && lineStart - limit < KEPT_CHARS / 2 ? lineStart : limit;
      const failures = failureLines(cleaned.slice(0, cut));
      earlier = `${earlier ?? ''}${failures && `${failures}\n`}`.slice(0, KEPT_CHARS);
      recent = cleaned.slice(cut);
    },
    text: () => (earlier === null ? '' : `${earlier}[… output cut …]\n`) + clean(recent),
  };
}

export function readLog(folder: string, key: string): Promise<OutputLog | null> {
  return readStored(join(folder, `${fileNameFor(key)}.json`), logSchema);
}

export function writeLog(folder: string, key: string, log: OutputLog): Promise<void> {
  return writeStored(join(folder, `${fileNameFor(key)}.json`), log);
}
