import ms, { type StringValue } from 'ms';
import { z } from 'zod';
import { InputError } from '../../config/input-error.ts';

const moment = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

/** A time ago, such as 7d, or an ISO date or time. A bare date starts at midnight UTC. */
export function parseSince(given: string, now: number): string {
  const text = given.trim();
  const ago: number | undefined = /^[\d.]{1,8} *[a-z]{1,12}$/i.test(text)
    ? ms(text as StringValue)
    : undefined;
  const time = moment.safeParse(text).success ? Date.parse(text) : now - (ago ?? Number.NaN);
  if (Number.isNaN(time))
    throw new InputError(
      `--since "${given}" is not a time. Give one such as 7d, 12h, 2026-03-01 or 2026-03-01T09:00:00Z.`,
    );
  if (time > now) throw new InputError(`--since ${text} is in the future. Give an earlier time.`);
  return new Date(Math.max(0, time)).toISOString();
}
