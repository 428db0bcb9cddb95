/** How tests are written in one language. Patterns run on text whose comments and strings are blanked. */
export interface Language {
  extension: RegExp;
  /** File names that the usual runners pick up. */
  testFile: RegExp;
  /** Matches each comment (group 1) and each string. */
  noise: RegExp;
  /** What ends a block: the bracket that closes its call or its body, or the end of its indentation. */
  extent: 'call' | 'braces' | 'indent';
  /** The head of a test. Its name is group 1, or else the first string after it. */
  test: RegExp;
  suite: RegExp | null;
  /** In the head of a test or a suite, or in the annotations above it. */
  skippedHead: RegExp;
  skippedBody: RegExp | null;
  /** Runs on the file as written, since some of these are comments. */
  skippedFile: RegExp | null;
  only: RegExp | null;
  assertion: RegExp;
}

const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const SLASHES = String.raw`(//.*|/\*[^]*?\*/)`;
const REGEX_LITERAL = String.raw`(?<=[(,=:!&|?] ?)/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+/`;
const noise = (...parts: string[]): RegExp => new RegExp(parts.join('|'), 'g');

const LANGUAGES: readonly Language[] = [
  {
    extension: /\.[cm]?[jt]sx?$/,
    testFile: /(^|[/._-])(test|spec|cy)s?\.\w+$|(^|\/)test-[^/]*$|(^|\/)__tests__\//,
    noise: noise(SLASHES, QUOTED, '`(?:\\\\[^]|[^`\\\\])*`', REGEX_LITERAL),
    extent: 'call',
    test: /(?<![\w.$])(?:t\.|Deno\.)?[xf]?(?:it|test|specify)(?:\.(?!describe|step|use|before|after|extend)\w+)*\s*(?=[(`])/g,
    suite: /(?<![\w.$])(?:test\.)?[xf]?(?:describe|suite|context)(?:\.\w+)*\s*(?=\()/g,
    skippedHead:
      /^x|\.(skip|skipIf|runIf|todo|failing|fails|fixme|ignore)\b|\b(skip|todo)\s*(:(?!\s*false)|[,}])/,
    skippedBody: /\b(this|t|ctx|context|test)\.(skip|todo|fixme)\(|(?<![\w.])pending\(/,
    skippedFile: /^process\.exit\(0?\)/m,
    only: /\b(it|test|describe|suite|context)(\.\w+)*\.only\b|(?<![\w.])f(it|describe)\(\s*['"`]|['"`],\s*\{\s*only:\s*true/g,
    assertion:
      /(?<![\w.$])(expect|assert|verify|check)\w*(\.\w+)*\s*\(|\.should\b|\.expect\(|\bt\.(?!test|skip|todo|log|diagnostic|mock|after|before|end|plan|pass)[\w.]+\(|(?<![\w.])(ok|equal|(deep|strict|deepStrict|not)Equal|throws|rejects)\(|\b(throw|process\.exit)\b(?<=\bif ?\(.*\)\s*\{?\s*[\w.]+)/g,
  },
  {
    extension: /\.py$/,
    testFile: /(^|\/)test[^/]*\.py$|_test\.py$/,
    noise: noise('(#.*)', `"""[^]*?"""|'''[^]*?'''`, QUOTED),
    extent: 'indent',
    test: /\b(?:async )?def (test\w*)/g,
    suite: /\bclass (\w+)/g,
    skippedHead: /@[\w.]*(skip|xfail|expectedFailure)/,
    skippedBody: /\b(pytest\.(skip|xfail|importorskip)|skipTest)\(|\braise [\w.]*SkipTest/,
    skippedFile: /^(pytestmark\b.*(skip|xfail)|pytest\.skip\(|__test__\s*=\s*False|(sys\.|os\._)exit\(0?\))/m,
    only: null,
    assertion: /\b_?(assert|check_|verify_)\w*|\bpytest\.(raises|warns)\b|\bself\.fail\w*/g,
  },
  {
    extension: /\.go$/,
    testFile: /_test\.go$/,
    noise: noise(SLASHES, QUOTED, '`[^`]*`'),
    extent: 'braces',
    test: /\bfunc (?:\([^)]*\) )?((?:Test|Fuzz|Example)\w*)/g,
    suite: null,
    skippedHead: /^$/,
    skippedBody: /\.Skip(f|Now)?\(/,
    skippedFile: /^\/\/ ?(go:build|\+build) /m,
    only: null,
    assertion: /\b[tb]\.(Error|Fatal|Fail)\w*\(|\b(assert|require|check|verify|Expect)\w*(\.\w+)?\(/g,
  },
  {
    extension: /\.rb$/,
    testFile: /_(test|spec)\.rb$|(^|\/)test_[^/]*$/,
    noise: noise('(#.*|(?<=^|\\n)=begin[^]*?\\n=end)', QUOTED),
    extent: 'indent',
    test: /\bdef (test_\w*)|(?<![\w.])[xf]?(?:it|specify|scenario|test)(?=[ (]+['"{])/g,
    suite: /\b[xf]?(?:describe|context|feature)\b/g,
    skippedHead: /^x|\b(skip|pending):|:(skip|pending)\b/,
    skippedBody: /^\s*(skip|pending|omit)\b/m,
    skippedFile: null,
    only: /(?<![\w.])f(it|describe|context) |\bfocus: true|, :focus\b/g,
    assertion: /\b(assert|refute|expect|is_expected)\w*|\.(should|must_|wont_)\w*/g,
  },
  {
    extension: /\.rs$/,
    testFile: /\.rs$/,
    noise: noise(SLASHES, String.raw`r#+"[^]*?"#+|"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'`),
    extent: 'braces',
    test: /#\[(?:\w+::)*(?:rs)?test\b[^{]*?\bfn (\w+)/g,
    suite: null,
    skippedHead: /#\[(ignore|cfg\(any\(\)\))/,
    skippedBody: null,
    skippedFile: null,
    only: null,
    assertion: /\b\w*(assert|check)\w*!?\(|\bpanic!/g,
  },
  {
    extension: /\.(java|kt)$/,
    testFile: /(Tests?|TestCase|IT|Spec)\.\w+$|(^|\/)Test[^/]*$/,
    noise: noise(SLASHES, '"""[^]*?"""', QUOTED),
    extent: 'braces',
    test: /@(?:Parameterized|Repeated)?Test\b[^;]*?\b(?:void|fun) (\w+|`[^`]*`)/g,
    suite: /\bclass (\w+)/g,
    skippedHead: /@(Disabled|Ignore|Enabled)|enabled\s*=\s*false/,
    skippedBody: /\bassume\w+\(/,
    skippedFile: null,
    only: null,
    assertion: /\b(assert|verify|check|fail)\w*\s*[({<]/g,
  },
];

export function languageOf(path: string): Language | null {
  return LANGUAGES.find(({ extension }) => extension.test(path)) ?? null;
}

/** Whether the file's name or folder marks it as test code. */
export function isTestPath(path: string): boolean {
  if (/(^|\/)(tests?|specs?|e2e)\//.test(path)) return true;
  return !path.endsWith('.rs') && (languageOf(path)?.testFile.test(path) ?? false);
}

/** Both keep every offset: `code` has no comments, and `bare` has no text inside strings either. */
export function blanked(text: string, language: Language): { code: string; bare: string } {
  const spaces = (part: string): string => part.replace(/[^\n]/g, ' ');
  const without = (string: (literal: string) => string): string =>
    text.replace(language.noise, (match, comment) => (comment === undefined ? string(match) : spaces(match)));
  return {
    code: without((literal) => literal),
    bare: without((literal) => `${literal[0]}${' '.repeat(literal.length - 2)}${literal.at(-1)}`),
  };
}
