import { nearestName } from '../names.ts';

export interface FieldType {
  /** An `id` is text or a number. A `list` holds names, in lower case. `any` is never at fault. */
  kind: 'text' | 'integer' | 'number' | 'boolean' | 'enum' | 'id' | 'list' | 'any';
  /** It is never null. */
  required: boolean;
  values?: readonly string[];
}

export type FieldTypes = ReadonlyMap<string, FieldType>;

const MAX_LISTED = 20;

/** Among more, a file full of slips would take too long. */
const MAX_COMPARED = 300;

export function meantName(name: string, known: readonly string[]): string | null {
  return known.length > MAX_COMPARED ? null : nearestName(name, known);
}

/** The sentence that follows "There is no such name". */
export function suggest(name: string, known: readonly string[]): string {
  const nearest = meantName(name, known);
  if (nearest !== null) return `Did you mean ${nearest}?`;
  if (known.length === 0) return 'None is declared.';
  return `Use one of: ${known.slice(0, MAX_LISTED).join(', ')}${known.length > MAX_LISTED ? ', …' : '.'}`;
}
