import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import { z } from 'zod';
import { InputError } from './input-error.ts';
import { nearestName } from './names.ts';

type Path = readonly PropertyKey[];

interface Problem {
  path: Path;
  message: string;
}

export interface YamlFile<T> {
  value: T;
  /** `file:line:column` of a key, or of its nearest parent that the file has. */
  place(path: Path): string;
}

const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  boolean: 'true or false',
  array: 'a list',
  object: 'a group of `key: value` lines',
  record: 'a group of `key: value` lines',
};

const FENCE = /^(?:```|~~~)/m;
/** A space that YAML takes for a letter, where a line's structure needs a real one. */
const FALSE_SPACE = /^[ -]*(?:\w[\w-]*: *)?[^\P{Space_Separator} ]/gmu;

/** Parses YAML that a person wrote. The error lists every fault, each with its line and its fix. */
export function parseYaml<T>(file: string, source: string, schema: z.ZodType<T>): YamlFile<T> {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, merge: true, prettyErrors: false });
  const at = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const pasted = pasteFault(source, document);
  if (pasted) throw new InputError(`${at(pasted.offset)}: ${pasted.message}`);
  // One slip in the syntax throws off all that follows, so only the first is worth telling.
  const [syntax] = document.errors;
  if (syntax) throw new InputError(`${at(syntax.pos[0])}: ${explainSyntax(syntax)}`);

  const place = (path: Path): string => at(offsetOf(document, path));
  const parsed = schema.safeParse(plainValue(file, document), { reportInput: true });
  if (parsed.success) return { value: parsed.data, place };
  const lines = parsed.error.issues
    .flatMap((issue) => problemsOf(issue, schema))
    .toSorted((a, b) => offsetOf(document, a.path) - offsetOf(document, b.path))
    .map(
      ({ path, message }) => `${place(path)}: ${nameOf(path)} ${message}${/[.?]$/.test(message) ? '' : '.'}`,
    );
  throw new InputError(lines.join('\n'));
}

function plainValue(file: string, document: Document): unknown {
  try {
    // A key with nothing after it, as is left when its lines are commented out, counts as not given.
    return document.toJS({ maxAliasCount: 100, reviver: (_key, value) => value ?? undefined }) ?? {};
  } catch (error) {
    throw new InputError(
      `${file}: ${error instanceof Error ? error.message : String(error)}. YAML reads * as an alias: put text that starts with * in quotes.`,
    );
  }
}

function explainSyntax({ code, message }: YAMLError): string {
  if (code === 'TAB_AS_INDENT') return 'YAML does not allow a tab as indentation. Use spaces.';
  if (code === 'DUPLICATE_KEY') return 'This key is given twice. Keep one.';
  if (code === 'MULTIPLE_DOCS') return 'A second YAML document starts here. Remove the --- line.';
  return `${message}. Check the indentation, and put quotes around a value that holds : # or {.`;
}

function problemsOf(issue: z.core.$ZodIssue, schema: z.ZodType): Problem[] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => unknownKey(path, key, schema));
  if (issue.code === 'invalid_key') return [unknownKey(path.slice(0, -1), String(path.at(-1)), schema)];
  if (issue.input === undefined && issue.code === 'invalid_type')
    return [{ path, message: 'is missing. Add it' }];
  if (!issue.message.startsWith('Invalid ')) return [{ path, message: issue.message }];
  if (issue.code === 'invalid_value')
    return [{ path, message: `must be one of: ${issue.values.join(', ')}` }];
  if (issue.code !== 'invalid_type') return [{ path, message: issue.message }];
  const quote = issue.expected === 'string' ? '. Put quotes around a value that holds : or {' : '';
  return [{ path, message: `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}${quote}` }];
}

function unknownKey(parent: Path, key: string, schema: z.ZodType): Problem {
  const prefix = parent.flatMap((part) => (typeof part === 'string' ? [`${part}.`] : [])).join('');
  const known = keysOf(schema)
    .filter((name) => name.startsWith(prefix))
    .map((name) => name.slice(prefix.length))
    .filter((name) => !name.includes('.'));
  const nearest = nearestName(key, known);
  const secret = /key|token|secret/i.test(key) ? 'Secrets go in .env. ' : '';
  const fix = nearest ? `Did you mean ${nearest}?` : `${secret}The keys here are: ${known.join(', ')}`;
  return { path: [...parent, key], message: `is not a known key. ${fix}` };
}

function nameOf(path: Path): string {
  const parts = path.map((part) => (typeof part === 'number' ? `[${part}]` : `.${String(part)}`));
  return parts.join('').replace(/^\./, '') || 'The file';
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part)
      : undefined;
    const item = isSeq(node) && typeof part === 'number' ? node.items[part] : undefined;
    const found = pair?.key ?? item;
    if (!isNode(found)) continue;
    offset = found.range?.[0] ?? offset;
    node = pair ? pair.value : item;
  }
  return offset;
}

/** What a copy from a web page or a chat leaves behind. Neither shows as its cause, and a false space can misread in silence. */
function pasteFault(source: string, document: Document): { offset: number; message: string } | null {
  const fence = document.errors.length > 0 ? FENCE.exec(source) : null;
  if (fence)
    return { offset: fence.index, message: 'This is a Markdown fence, not YAML. Remove it and its twin.' };

  const spaces = [...source.matchAll(FALSE_SPACE)].map((found) => found.index + found[0].length - 1);
  if (spaces.length === 0) return null;
  const prose = proseIn(document);
  const offset = spaces.find((at) => !prose.some(([start, end]) => start <= at && at < end));
  if (offset === undefined) return null;
  const code = source.charCodeAt(offset).toString(16).toUpperCase().padStart(4, '0');
  return {
    offset,
    message: `This is a no-break or other special space (U+${code}), which YAML reads as a letter. Type a plain space.`,
  };
}

/** Quoted text and blocks of text may hold any character. */
function proseIn(document: Document): [start: number, end: number][] {
  const ranges: [number, number][] = [];
  visit(document, {
    Scalar(_key, { type, range }) {
      if (range && type !== 'PLAIN') ranges.push([range[0], range[1]]);
    },
  });
  return ranges;
}

/** Every key of a schema as a dotted path, such as `repos.baseBranch`. A list's items share the list's path. */
export function keysOf(schema: z.core.$ZodType, prefix = ''): string[] {
  if (schema instanceof z.ZodPipe) return [...keysOf(schema.in, prefix), ...keysOf(schema.out, prefix)];
  if (schema instanceof z.ZodArray) return keysOf(schema.element, prefix);
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault || schema instanceof z.ZodOptional) {
    return keysOf(schema.unwrap(), prefix);
  }
  if (schema instanceof z.ZodRecord && schema.keyType instanceof z.ZodEnum) {
    return schema.keyType.options.map((key) => `${prefix}${key}`);
  }
  if (!(schema instanceof z.ZodObject)) return [];
  return Object.entries<z.core.$ZodType>(schema.shape).flatMap(([key, child]) => [
    `${prefix}${key}`,
    ...keysOf(child, `${prefix}${key}.`),
  ]);
}
