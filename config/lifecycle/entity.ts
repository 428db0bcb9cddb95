import { type FieldType, suggest } from './field-types.ts';
import { type Fault, faultAt, match, type Piece, slice } from './source.ts';
import { isReserved, NAME } from './tokens.ts';

export interface Entity {
  name: string;
  fields: Map<string, FieldType>;
}

const KINDS = new Map<string, FieldType['kind']>([
  ...['text', 'str', 'string', 'email', 'url', 'date', 'datetime'].map((name) => [name, 'text'] as const),
  ...['int', 'integer'].map((name) => [name, 'integer'] as const),
  ...['number', 'decimal', 'float'].map((name) => [name, 'number'] as const),
  ...['bool', 'boolean'].map((name) => [name, 'boolean'] as const),
  ['uuid', 'id'],
  ['ref', 'id'],
  ['enum', 'enum'],
]);
const MODIFIERS = ['required', 'pk', 'optional', 'unique'];

const FIELD = new RegExp(String.raw`^(?<name>${NAME})\s*:(?<rest>.*)$`, 'dus');
const TYPE = new RegExp(
  String.raw`^(?:enum\s*\[(?<values>[^\]]*)\]|ref\s+${NAME}|(?<type>${NAME})(?:\([\d\s,]+\))?)(?<modifiers>\s.*)?$`,
  'dus',
);
const WHOLE_NAME = new RegExp(`^${NAME}$`, 'u');

export function readEntity(name: string, lines: Piece[], faults: Fault[]): Entity {
  const fields = new Map<string, FieldType>();
  for (const line of lines) {
    const { name: field, rest } = match(line, FIELD) ?? {};
    if (!field || !rest)
      faults.push(faultAt(line, 'syntax', 'Expected a field, such as `title: text required`.'));
    else if (isReserved(field.text))
      faults.push(faultAt(field, 'syntax', `${field.text} is a word of the language. Rename the field.`));
    else if (fields.has(field.text))
      faults.push(faultAt(field, 'repeated_name', `The field ${field.text} is declared twice. Keep one.`));
    else fields.set(field.text, readType(rest, faults));
  }
  return { name, fields };
}

/** A type that is at fault reads as `any`, so that it causes no further faults. */
function readType(text: Piece, faults: Fault[]): FieldType {
  const parts = match(text, TYPE);
  const { type, values, modifiers } = parts ?? {};
  if (!parts || type?.text === 'enum' || type?.text === 'ref') {
    faults.push(
      faultAt(text, 'syntax', 'Expected a type, such as `text`, `ref User` or `enum[open, closed]`.'),
    );
    return { kind: 'any', required: false };
  }
  const words = modifiers ? split(modifiers, /\S+/g) : [];
  for (const word of words.filter((candidate) => !MODIFIERS.includes(candidate.text)))
    faults.push(faultAt(word, 'syntax', `Unknown modifier ${word.text}. ${suggest(word.text, MODIFIERS)}`));
  const required = words.some((word) => word.text === 'required' || word.text === 'pk');

  if (values) return { kind: 'enum', required, values: readValues(values, faults) };
  if (!type) return { kind: 'id', required };
  const kind = KINDS.get(type.text);
  if (!kind)
    faults.push(
      faultAt(type, 'unknown_name', `Unknown type ${type.text}. ${suggest(type.text, [...KINDS.keys()])}`),
    );
  return { kind: kind ?? 'any', required };
}

function readValues(list: Piece, faults: Fault[]): string[] {
  const values = new Set<string>();
  for (const value of split(list, /[^,]+/g)) {
    if (!WHOLE_NAME.test(value.text))
      faults.push(
        faultAt(value, 'syntax', 'Expected a name of letters, digits and _, with commas between names.'),
      );
    else if (values.has(value.text))
      faults.push(faultAt(value, 'repeated_name', `The value ${value.text} is listed twice. Keep one.`));
    values.add(value.text);
  }
  if (values.size === 0) faults.push(faultAt(list, 'syntax', 'An enum needs at least one value.'));
  return [...values];
}

function split(piece: Piece, item: RegExp): Piece[] {
  return [...piece.text.matchAll(item)].map((found) =>
    slice(piece, found.index, found.index + found[0].length),
  );
}
