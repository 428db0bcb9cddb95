import { InputError } from '../input-error.ts';
import { nearestName } from '../names.ts';
import { readTextFile } from '../text-file.ts';
import { type Entity, readEntity } from './entity.ts';
import { SEARCH_BUDGET } from './possible.ts';
import { readProcess, type WrittenProcess } from './process-syntax.ts';
import { checkProcess, type Process } from './process.ts';
import { type Fault, faultAt, linesOf, match, type Piece } from './source.ts';
import { NAME } from './tokens.ts';

export const MAX_FILE_BYTES = 256 * 1024;
/** Shared by a file's transitions, so that no file takes long. */
const FILE_BUDGET = 5 * SEARCH_BUDGET;

export interface LifecycleFile {
  processes: Process[];
  errors: Fault[];
  warnings: Fault[];
}

interface Block {
  keyword: string;
  name: Piece;
  lines: Piece[];
}

const KEYWORDS = ['entity', 'process'];
const HEADER = new RegExp(String.raw`^(?<keyword>${NAME})\s+(?<name>${NAME})(?<rest>(?:[\s:"].*)?)$`, 'dus');
const HEADER_END = /^(?:"(?:[^"\\]|\\.)*"\s*)?:$/;

export async function readLifecycleFile(path: string): Promise<LifecycleFile> {
  const source = await readTextFile(path, MAX_FILE_BYTES);
  if (source === null) throw new InputError(`${path} does not exist. Check the path.`);
  return parseLifecycleFile(source);
}

/** Never throws: it reads on past each fault, so that all are told at once, in the order of the file. */
export function parseLifecycleFile(source: string): LifecycleFile {
  const errors: Fault[] = [];
  const warnings: Fault[] = [];
  const entities = new Map<string, Entity>();
  const written: WrittenProcess[] = [];
  const seen = new Set<string>();
  for (const { keyword, name, lines } of blocksOf(linesOf(source), errors)) {
    const title = `${keyword} ${name.text}`;
    if (seen.has(title))
      errors.push(faultAt(name, 'repeated_name', `The ${title} is declared twice. Rename one.`));
    else if (keyword === 'entity') entities.set(name.text, readEntity(name.text, lines, errors));
    else written.push(readProcess(name, lines, errors));
    seen.add(title);
  }
  if (written.length === 0)
    errors.push(
      faultAt({ line: 1, column: 1 }, 'syntax', 'The file has no process. Start one with `process NAME:`.'),
    );

  const transitions = written.reduce((sum, process) => sum + process.transitions.length, 0);
  const budget = Math.min(SEARCH_BUDGET, FILE_BUDGET / transitions);
  const processes = written.map((process) => checkProcess(process, { entities, budget, errors, warnings }));
  return { processes, errors: inFileOrder(errors), warnings: inFileOrder(warnings) };
}

export function inFileOrder<T extends Fault>(faults: T[]): T[] {
  return faults.toSorted((a, b) => a.line - b.line || a.column - b.column);
}

export function describeFault(path: string, severity: 'error' | 'warning', fault: Fault): string {
  return `${path}:${fault.line}:${fault.column}: ${severity}: ${fault.message}`;
}

function blocksOf(lines: Piece[], errors: Fault[]): Block[] {
  const blocks: Block[] = [];
  for (const line of lines) {
    const header = readHeader(line, errors);
    const current = blocks.at(-1);
    if (header) blocks.push(header);
    else if (current) current.lines.push(line);
    // One fault stands for all that comes before the first block, since that may be a whole file of another kind.
    else if (line === lines[0])
      errors.push(faultAt(line, 'syntax', 'Expected `entity NAME:` or `process NAME:`.'));
  }
  return blocks;
}

function readHeader(line: Piece, errors: Fault[]): Block | null {
  const { keyword, name, rest } = match(line, HEADER) ?? {};
  if (!keyword || !name || !rest) return null;
  const isWhole = HEADER_END.test(rest.text);
  // `entity Ticket`, indented, is a key that lacks its colon.
  if (!isWhole && line.column > 1) return null;
  const meant = nearestName(keyword.text, KEYWORDS);
  if (meant === null) return null;
  if (meant !== keyword.text)
    errors.push(faultAt(keyword, 'syntax', `Unknown word ${keyword.text}. Did you mean ${meant}?`));
  if (!isWhole)
    errors.push(
      faultAt(rest, 'syntax', 'Expected a colon here, after a title in double quotes if you like.'),
    );
  return { keyword: meant, name, lines: [] };
}
