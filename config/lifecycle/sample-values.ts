import {
  type FieldValue,
  type Predicate,
  sidesOf,
  testsOf,
  type Value,
} from '../../workflows/lifecycle/predicate.ts';
import type { FieldType, FieldTypes } from './field-types.ts';

const MAX_LIST_NAMES = 8;

/**
 * For each field, enough values that if any values satisfy the predicate, some of these do: a predicate can tell
 * values apart only by how they lie to its constants and to each other. Null where there would be too many.
 */
export function sampleValues(
  predicate: Predicate,
  types: FieldTypes,
): (field: string) => FieldValue[] | null {
  const tests = testsOf(predicate).map(partsOf);
  const linked = new Set(tests.flatMap(({ fields }) => (fields.length > 1 ? fields : [])));
  return (field) => {
    const type = types.get(field) ?? { kind: 'any', required: false };
    const peers = linked.has(field) ? [...linked] : [field];
    const constants = [
      ...tests.flatMap(({ fields, values }) => (fields.some((name) => peers.includes(name)) ? values : [])),
      ...peers.flatMap((peer) => types.get(peer)?.values ?? []),
    ];
    const isOpenList = linked.has(field) && peers.some((peer) => types.get(peer)?.kind === 'list');
    const values = isOpenList ? null : valuesOf(type, [...new Set(constants)], peers.length);
    return values && [...new Set(values), ...(type.required ? [] : [null])];
  };
}

function partsOf(test: Predicate): { fields: string[]; values: Value[] } {
  const parts = sidesOf(test);
  return {
    fields: parts.flatMap((part) => ('field' in part ? [part.field] : [])),
    values: parts.flatMap((part) => ('field' in part ? [] : 'values' in part ? part.values : [part.value])),
  };
}

/** `room` is how many fields may need different values between two neighbouring constants. */
function valuesOf({ kind, values = [] }: FieldType, constants: Value[], room: number): FieldValue[] | null {
  const steps = Array.from({ length: room + 1 }, (_, step) => step);
  const names = constants.filter((value) => typeof value === 'string');
  const points = [0, ...constants.filter((value) => typeof value === 'number')].toSorted((a, b) => a - b);
  const texts = ['', ...names].flatMap((text) => steps.map((step) => text + '\0'.repeat(step)));
  // Far from 0, adding 1 changes nothing.
  const stride = (point: number): number => Math.max(1, Math.abs(point) * 2 ** -52);
  const integers = points.flatMap((point) =>
    steps.flatMap((step) => [
      Math.floor(point) + step * stride(point),
      Math.ceil(point) - step * stride(point),
    ]),
  );
  const between = points.flatMap((point, index) =>
    steps.map((step) => point + (((points[index + 1] ?? point) - point) * step) / (room + 1)),
  );
  switch (kind) {
    case 'boolean':
      return [true, false];
    case 'enum':
      return [...values];
    case 'text':
      return texts;
    case 'integer':
      return integers;
    case 'number':
      return [...integers, ...between];
    case 'id':
      return [...texts, ...integers, ...between];
    case 'list':
      return names.length > MAX_LIST_NAMES ? null : subsets(names);
    case 'any':
      return null;
  }
}

function subsets(names: string[]): string[][] {
  return names.reduce<string[][]>((sets, name) => [...sets, ...sets.map((set) => [...set, name])], [[]]);
}
