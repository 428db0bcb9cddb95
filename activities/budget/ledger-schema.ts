import { z } from 'zod';
import { type Ledger, MEASURES } from '../../workflows/shared/ledger.ts';

const amount = z.number().min(0);
const figure = amount.nullable();

export const ledgerSchema: z.ZodType<Ledger> = z.object({
  threads: z.record(
    z.string(),
    z.object({ costUsd: figure, inputTokens: figure, outputTokens: figure, unpriced: z.string().optional() }),
  ),
  turns: amount,
  automaticRevisions: amount,
  time: amount,
  grantedAt: z.record(z.enum(MEASURES), amount),
});
