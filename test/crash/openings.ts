export type Keep = ReturnType<typeof openings>['keep'];

/** What `keep` is given is closed by `close`, the last first, even if one of them fails. */
export function openings() {
  const closers: (() => Promise<unknown>)[] = [];
  return {
    keep: <T extends { close(): unknown } | { stop(): unknown }>(thing: T) => {
      closers.push(async () => ('close' in thing ? thing.close() : thing.stop()));
      return thing;
    },
    close: async () => {
      const failures: unknown[] = [];
      for (const close of closers.toReversed()) await close().catch((error) => failures.push(error));
      if (failures.length > 0) throw failures[0];
    },
  };
}

export async function closingAfter<T>(work: (keep: Keep) => Promise<T>) {
  const { keep, close } = openings();
  try {
    return await work(keep);
  } finally {
    await close();
  }
}
