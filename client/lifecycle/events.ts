import { z } from 'zod';
import { InputError } from '../../config/input-error.ts';
import type { Fields } from '../../workflows/lifecycle/predicate.ts';
import { forEachLine } from './lines.ts';

const ID = 'must be text, or a whole number of at most 15 digits';
const state = z.string("must be a state's name");

const eventSchema = z.object(
  {
    id: z.union([z.string().min(1, ID), z.int(ID)], ID),
    from: state,
    to: state,
    role: z.string('must be text').nullable().default(null),
    fields: z
      .custom<Fields>((value) => typeof value === 'object' && !Array.isArray(value), 'must be an object')
      .nullish()
      .transform((fields) => fields ?? {}),
  },
  'must be an object',
);

export type MoveEvent = z.output<typeof eventSchema>;

export function forEachEvent(path: string, take: (event: MoveEvent, line: number) => void): Promise<void> {
  return forEachLine(path, (padded, line) => {
    // This also drops the BOM of a file that was joined on to another.
    const text = padded.trim();
    if (text === '') return;
    const event = parseEvent(text);
    if (typeof event !== 'string') return take(event, line);
    throw new InputError(
      `${path}, line ${line}: ${event}. Each line is one {"id", "from", "to", "role", "fields"}.`,
    );
  });
}

/** The event, or what is wrong with it. */
function parseEvent(text: string): MoveEvent | string {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    return 'this is not JSON';
  }
  const parsed = eventSchema.safeParse(json);
  if (parsed.success) return parsed.data;
  return parsed.error.issues
    .map(({ path: [key], message }) =>
      key === undefined ? `an event ${message}` : `"${String(key)}" ${message}`,
    )
    .join('; ');
}
