import { invalidArgument } from './errors.ts';
import { fieldOf, type View } from './views.ts';

export type Filter = Record<string, unknown>;
type Scalar = string | number | boolean;
type Comparator = (value: Scalar, operand: never) => boolean;

const lower = (value: Scalar): string => String(value).toLowerCase();

const COMPARATORS: Record<string, Comparator> = {
  eq: (value, operand: Scalar) => value === operand,
  in: (value, operand: Scalar[]) => operand.includes(value),
  lt: (value, operand: Scalar) => value < operand,
  lte: (value, operand: Scalar) => value <= operand,
  gt: (value, operand: Scalar) => value > operand,
  gte: (value, operand: Scalar) => value >= operand,
  eqIgnoreCase: (value, operand: string) => lower(value) === lower(operand),
  contains: (value, operand: string) => String(value).includes(operand),
  containsIgnoreCase: (value, operand: string) => lower(value).includes(lower(operand)),
  startsWith: (value, operand: string) => String(value).startsWith(operand),
  endsWith: (value, operand: string) => String(value).endsWith(operand),
};

const OPPOSITES: Record<string, string> = {
  neq: 'eq',
  nin: 'in',
  neqIgnoreCase: 'eqIgnoreCase',
  notContains: 'contains',
  notContainsIgnoreCase: 'containsIgnoreCase',
  notStartsWith: 'startsWith',
  notEndsWith: 'endsWith',
};

/** Evaluates any of Linear's filters on an entity, a list of them or a scalar. */
export function matches(value: unknown, filter: Filter): boolean {
  return Object.entries(filter).every(([key, operand]) => operand === null || holds(value, key, operand));
}

function holds(value: unknown, key: string, operand: unknown): boolean {
  if (key === 'and') return (operand as Filter[]).every((each) => matches(value, each));
  if (key === 'or') return (operand as Filter[]).some((each) => matches(value, each));
  const absent = value === null || value === undefined;
  if (key === 'null') return absent === operand;
  if (absent) return false;

  const filter = operand as Filter;
  if (Array.isArray(value)) {
    if (key === 'length') return matches(value.length, filter);
    if (key === 'every') return value.every((item) => matches(item, filter));
    return value.some((item) => matches(item, key === 'some' ? filter : { [key]: filter }));
  }
  const compare = COMPARATORS[OPPOSITES[key] ?? key];
  if (compare) return compare(value as Scalar, operand as never) !== key in OPPOSITES;
  return matches(fieldOf(value as View, key), key.endsWith('At') ? withInstants(filter) : filter);
}

function withInstants(comparator: Filter): Filter {
  return Object.fromEntries(
    Object.entries(comparator).map(([key, operand]) => [
      key,
      Array.isArray(operand) ? operand.map(instant) : operand && instant(operand),
    ]),
  );
}

const DURATION = /^(-?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/;
const UNIT_SECONDS = [365 * 86_400, 30 * 86_400, 7 * 86_400, 86_400, 3_600, 60, 1];

/** A date, or an ISO 8601 duration counted from now, in the form that the store's dates have. */
function instant(operand: unknown): string {
  const text = typeof operand === 'string' ? operand : '';
  const [, sign, ...amounts] = DURATION.exec(text) ?? [];
  const seconds = UNIT_SECONDS.reduce((sum, unit, index) => sum + unit * Number(amounts[index] ?? 0), 0);
  const time = sign === undefined ? Date.parse(text) : Date.now() + (sign ? -1000 : 1000) * seconds;
  if (Number.isNaN(time))
    throw invalidArgument(`${JSON.stringify(operand)} is neither a date nor a duration.`);
  return new Date(time).toISOString();
}
