import pc from 'picocolors';
import { type Logger, pino } from 'pino';
import { z } from 'zod';
import type { Redactor } from '../activities/secrets/redactor.ts';

export type { Logger } from 'pino';

const entrySchema = z.looseObject({ level: z.string(), time: z.string(), msg: z.string().default('') });

/** JSON Lines on standard error, or plain lines where that is a terminal. No known secret gets through. */
export function createLogger(redactor: Redactor, level: 'info' | 'warn' | 'silent' = 'info'): Logger {
  const format = process.stderr.isTTY ? forPeople : (line: string): string => line;
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: (line) => void process.stderr.write(format(redactor.redact(line))) },
  );
}

function forPeople(line: string): string {
  const { level, time, msg, issue, status, cause } = entrySchema.parse(JSON.parse(line));
  const paint = level === 'info' ? String : level === 'warn' ? pc.yellow : pc.red;
  const subject = [issue, status].filter((part) => typeof part === 'string').join('  ');
  const parts = [
    pc.dim(new Date(time).toTimeString().slice(0, 8)),
    subject && pc.bold(subject),
    paint(msg),
    cause,
  ];
  return `${parts.filter((part) => typeof part === 'string' && part !== '').join('  ')}\n`;
}
