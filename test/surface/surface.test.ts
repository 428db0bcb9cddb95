import { currentSurface, promised } from './names.ts';

test.each(Object.entries(currentSurface()))(
  '%s: every name that a release promised is still there',
  (kind, names) => {
    const kept = promised()[kind] ?? [];
    expect(kept).not.toEqual([]);
    expect(kept.filter((name) => !names.includes(name))).toEqual([]);
  },
);
