import { eventually } from '../support/eventually.ts';

/** For a whole test. */
export const PATIENCE = 1_800_000;

/** One wait here may span a restart and much of an issue's life, so it gets longer than those of other tests. */
export const patiently = <T>(what: Parameters<typeof eventually>[0], look: () => Promise<T> | T) =>
  eventually(what, look, 400_000);
