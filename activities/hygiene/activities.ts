import type { HygieneActivities } from '../../workflows/hygiene/activities.ts';
import type { RunContext } from '../runs/context.ts';
import { createCheckActivities } from './check-activities.ts';
import { createCleanActivities } from './clean-activities.ts';
import { createSweepActivities } from './sweep/activities.ts';

export function createHygieneActivities(context: RunContext): HygieneActivities {
  return {
    ...createCheckActivities(context),
    ...createCleanActivities(context),
    ...createSweepActivities(context),
  };
}
