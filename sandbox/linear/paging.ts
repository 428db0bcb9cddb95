import { invalidArgument } from './errors.ts';
import { matches, type Filter } from './filter.ts';
import type { View } from './views.ts';

export interface PageArguments {
  filter?: Filter | null;
  includeArchived?: boolean | null;
  orderBy?: 'createdAt' | 'updatedAt' | null;
  first?: number | null;
  last?: number | null;
  after?: string | null;
  before?: string | null;
}

const DEFAULT_SIZE = 50;
const MAX_SIZE = 250;

export function pageSize({ first, last }: PageArguments): number {
  return first ?? last ?? DEFAULT_SIZE;
}

/** One page of a list that runs newest first; so `last` takes the oldest. */
export function connection(items: View[], args: PageArguments): View {
  const size = pageSize(args);
  const backwards = typeof args.last === 'number';
  if (backwards && typeof args.first === 'number') throw invalidArgument('Cannot use both first and last.');
  if (size < 1 || size > MAX_SIZE) {
    throw invalidArgument(`${backwards ? 'last' : 'first'} must be between 1 and ${MAX_SIZE}.`);
  }
  const after = args.after && placeOf(args.after);
  const before = args.before && placeOf(args.before);
  const all = items
    .filter((node) => (args.includeArchived || !node.archivedAt) && matches(node, args.filter ?? {}))
    .map((node) => ({ node, place: [node[args.orderBy ?? 'createdAt'], node.id].join(' ') }))
    .sort((a, b) => (a.place < b.place ? 1 : -1));
  const window = all.filter(({ place }) => (!after || place < after) && (!before || place > before));
  const page = backwards ? window.slice(-size) : window.slice(0, size);
  const edges = page.map(({ node, place }) => ({ node, cursor: Buffer.from(place).toString('base64url') }));
  return {
    edges,
    nodes: page.map(({ node }) => node),
    pageInfo: {
      hasPreviousPage: page.length > 0 && page[0] !== all[0],
      hasNextPage: page.length > 0 && page.at(-1) !== all.at(-1),
      startCursor: edges[0]?.cursor,
      endCursor: edges.at(-1)?.cursor,
    },
  };
}

// A cursor names a place in the order and not an item, so it outlives changes to the list.
function placeOf(cursor: string): string {
  const place = Buffer.from(cursor, 'base64url').toString();
  if (!/^\d{4}-\S+Z \S+$/.test(place)) throw invalidArgument('Invalid pagination cursor.');
  return place;
}
