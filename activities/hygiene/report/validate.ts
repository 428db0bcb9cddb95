import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { review } from '../edits/review.ts';
import type { Corpus } from '../scan/corpus.ts';
import { mapInSlices } from '../scan/slices.ts';
import { entryOf } from './finalize.ts';
import { type Entry, hashOf, reportSchema } from './schema.ts';

/** What is wrong with a report, against the docs as they are. Each derived field is worked out again. */
export async function faultsOf(
  value: unknown,
  corpus: Corpus,
  archive: readonly string[],
): Promise<string[]> {
  const parsed = reportSchema.safeParse(value);
  if (!parsed.success) return [z.prettifyError(parsed.error)];
  const { entries, shortlist } = parsed.data;
  const listed = new Set(shortlist.map(({ path }) => path));
  const verdicts = await review(corpus, entries, {
    archive,
    expectedHash: (path, index) =>
      listed.has(path) ? hashOf(entries[index] as Entry) : { refused: 'The file is not on the shortlist.' },
  });
  const faults = await mapInSlices(verdicts.entries(), ([index, verdict]) => {
    const entry = entries[index] as Entry;
    if ('refused' in verdict) return [`${entry.path}: ${verdict.refused}`];
    const stored: Record<string, unknown> = entry;
    return Object.entries(entryOf(corpus, entry, verdict))
      .filter(([field, derived]) => field !== 'generated_at' && !isDeepStrictEqual(stored[field], derived))
      .map(([field, derived]) => `${entry.path}: ${field} must be ${JSON.stringify(derived)}.`);
  });
  return faults.flat();
}
