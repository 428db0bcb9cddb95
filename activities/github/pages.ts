import { permanent } from '../failures.ts';

const PAGE_SIZE = 100;
const MAX_PAGES = 100;

/** Yields a list's items, and asks for a page only when its first item is wanted. */
export async function* paged<T>(
  read: (page: { page: number; per_page: number }) => Promise<T[]>,
): AsyncIterable<T> {
  for (let page = 1; page <= MAX_PAGES; page++) {
    const items = await read({ page, per_page: PAGE_SIZE });
    yield* items;
    if (items.length < PAGE_SIZE) return;
  }
  throw permanent(
    `A list on GitHub has more than ${MAX_PAGES * PAGE_SIZE} items, which is more than Pawl reads.`,
  );
}
