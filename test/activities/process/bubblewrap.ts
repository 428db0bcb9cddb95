import { createIsolation } from '../../../activities/process/isolation.ts';

const { kind } = await createIsolation({ mode: 'auto', hidden: [] });

/** A laptop may lack bubblewrap. CI must have it. */
export const describeIsolated = kind === 'bubblewrap' || process.env.CI === 'true' ? describe : describe.skip;
