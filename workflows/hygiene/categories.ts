export const SUBTYPES = {
  stale: ['broken-reference', 'contradicted', 'superseded', 'completed-plan', 'orphaned'],
  bloat: ['duplicate', 'verbose', 'oversized'],
} as const;

export type DocClass = keyof typeof SUBTYPES;
export type Subtype = (typeof SUBTYPES)[DocClass][number];
/** What `--category` takes. */
export type Category = DocClass | Subtype;

export const CATEGORIES: readonly Category[] = ['stale', ...SUBTYPES.stale, 'bloat', ...SUBTYPES.bloat];

/** The subtypes that a check looks for. */
export function subtypesOf(category: Category | null): readonly Subtype[] {
  if (category === null) return [...SUBTYPES.stale, ...SUBTYPES.bloat];
  return category === 'stale' || category === 'bloat' ? SUBTYPES[category] : [category];
}
