import { canIsolate } from '../../../activities/process/isolation.ts';

/** A laptop may lack bubblewrap. CI must have it. */
export const describeIsolated =
  process.env.CI === 'true' || (process.platform === 'linux' && (await canIsolate()))
    ? describe
    : describe.skip;
