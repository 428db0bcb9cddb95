import { permanent } from '../failures.ts';

const PAGE_SIZE = 100;
const MAX_ITEMS = 10_000;

/** Yields a list's items, and asks for a page only when its first item is wanted. */
export async function* paged<T>(
  read: (page: { page: number; per_page: number }) => Promise<T[]>,
  size = PAGE_SIZE,
): AsyncIterable<T> {
  for (let page = 1; (page - 1) * size < MAX_ITEMS; page++) {
    const items = await read({ page, per_page: size });
    yield* items;
    if (items.length < size) return;
  }
  throw permanent(`A list on GitHub has more than ${MAX_ITEMS} items, which is more than Pawl reads.`);
}
