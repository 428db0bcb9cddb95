import { z } from 'zod';
import { exactEditSchema, proposalSchema } from '../edits/proposal.ts';
import { scanFactsSchema, shortlistSchema } from '../scan/result.ts';

const hash = z.string().regex(/^[0-9a-f]{64}$/);
const count = z.int().nonnegative();

const entryBase = proposalSchema.pick({ path: true, category: true, reason: true }).extend({
  id: z.string().min(1),
  is_destructive: z.boolean(),
  is_reversible: z.boolean(),
  safety_tier: z.enum(['auto', 'confirm']),
  token_estimate: z.object({
    raw_tokens: count,
    saved_tokens: count,
    injection_frequency: z.enum(['every-turn', 'on-demand']),
    weighted_tokens: count,
  }),
  generated_at: z.iso.datetime(),
});

const entrySchema = z.union([
  entryBase.extend({ exact_edit: exactEditSchema.extend({ expected_sha256: hash }) }),
  entryBase.extend({ instruction: z.string(), expected_sha256: hash }),
]);

export const reportSchema = z.object({
  schema_version: z.literal(1),
  scan: scanFactsSchema,
  shortlist: shortlistSchema,
  entries: z.array(entrySchema),
  rejected: z.array(z.object({ path: z.string().nullable(), reason: z.string(), proposal: z.unknown() })),
});

/** A report on its scratch path. */
export const scratchReportSchema = z.object({ version: z.literal(1), report: reportSchema });

export type Report = z.infer<typeof reportSchema>;
export type Entry = Report['entries'][number];

export function hashOf(entry: Entry): string {
  return 'exact_edit' in entry ? entry.exact_edit.expected_sha256 : entry.expected_sha256;
}
