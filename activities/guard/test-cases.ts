import { type Block, blocksOf, closing } from './blocks.ts';
import { blanked, type Language } from './languages.ts';

export interface TestCase {
  path: string;
  name: string;
  /** Whether its file has a name that runners look for. */
  discoverable: boolean;
  skipped: boolean;
  /** Its body as words, by which it is known under another name. */
  words: string[];
  assertions: string[];
}

export interface TestFile {
  path: string;
  cases: TestCase[];
  /** Those outside its tests too: in shared checks, or in a plain script. */
  assertions: string[];
  looseAssertions: string[];
  onlyMarks: number;
}

export function readTestFile(path: string, text: string, language: Language): TestFile {
  const source = blanked(text, language);
  const { code, bare } = source;
  const isMarked = ({ top, body }: Block): boolean => language.skippedHead.test(bare.slice(top, body).trim());
  const suites = language.suite === null ? [] : blocksOf(language.suite, source, language.extent);
  const skippedSuites = suites.filter(isMarked);
  const skippedFile = language.skippedFile?.test(text) ?? false;
  const tests = blocksOf(language.test, source, language.extent);
  const assertions = [...bare.matchAll(language.assertion)]
    .map(({ index }) => ({ index, text: statementAt(source, index) }))
    .filter((assertion) => !isConstant(assertion.text));

  const cases = tests.map((test): TestCase => {
    const body = bare.slice(test.body, test.end);
    const reached = test.body + reachable(body);
    return {
      path,
      name: test.name,
      discoverable: language.testFile.test(path),
      skipped:
        skippedFile ||
        isMarked(test) ||
        skippedSuites.some((suite) => holds(suite, test.start)) ||
        (language.skippedBody?.test(body) ?? false),
      words: code.slice(test.body, test.end).match(/[\p{L}\d_]+/gu) ?? [],
      assertions: assertions.filter(({ index }) => index >= test.start && index < reached).map(textOf),
    };
  });
  return {
    path,
    cases,
    assertions: assertions.map(textOf),
    looseAssertions: assertions.filter(({ index }) => !tests.some((test) => holds(test, index))).map(textOf),
    onlyMarks: language.only === null ? 0 : [...bare.matchAll(language.only)].length,
  };
}

const textOf = ({ text }: { text: string }): string => text;
const holds = ({ start, end }: Block, offset: number): boolean => offset >= start && offset < end;

/** Such as `expect(true).toBe(true)` or `assert 1 == 1`. */
function isConstant(assertion: string): boolean {
  const names = assertion.match(/(?<![\w.])[a-z_$'"][\w$]*/gi) ?? [];
  return (
    /^(expect|assert(True|Equals?)?|ok)\b/.test(assertion) &&
    names.slice(1).every((name) => /^(true|false)$/i.test(name)) &&
    /true|\d/i.test(assertion)
  );
}

/** Up to the end of its line, or of the brackets that open on that line, whatever its layout. */
function statementAt({ code, bare }: { code: string; bare: string }, start: number): string {
  let at = start;
  while (at < bare.length && !'\n;)}'.includes(bare.charAt(at)))
    at = bare[at] === '(' ? closing(bare, at) : at + 1;
  return code
    .slice(start, at)
    .replace(/\s+/g, ' ')
    .replace(/,? ?([()]) ?/g, '$1')
    .replaceAll('"', "'")
    .trim();
}

/** How much of a body comes before a bare `return` among its own statements. */
function reachable(body: string): number {
  const indent = /\n([ \t]*)\S/.exec(body)?.[1] ?? '';
  const exit = body.search(new RegExp(`(^[^{\\n]*\\{ *|\\n${indent})return *(;|\\r?\\n|$)`));
  return exit < 0 ? body.length : exit;
}
