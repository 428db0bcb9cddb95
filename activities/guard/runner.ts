import { posix } from 'node:path';
import { z } from 'zod';

/** The part of a file that decides which tests run, and how. Empty if it has none. */
type Reader = (text: string, commands: readonly string[]) => string;

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).catch({}) });
const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'vitest', 'tap', 'nyc', 'c8'];

const whole: Reader = (text) => text.replace(/^\s*(#|\/\/).*$/gm, '');
const matches =
  (pattern: RegExp): Reader =>
  (text) =>
    text.match(pattern)?.join('\n') ?? '';

const READERS: readonly (readonly [RegExp, Reader])[] = [
  [/^package\.json$/, manifestPart],
  [/^(jest|vitest|ava|playwright|cypress|karma)\.(config|conf|workspace)\.\w+$/, whole],
  [/^(\.mocharc(\.\w+)?|mocha\.opts|\.taprc|\.?pytest\.(ini|toml)|tox\.ini|\.rspec|nextest\.toml)$/, whole],
  [/^vite\.config\.\w+$/, matches(/\btest\s*:[^]*/g)],
  [/^\.npmrc$/, matches(/^\s*(script-shell|node-options)\b.*/gm)],
  [/^(pyproject\.toml|setup\.cfg)$/, matches(/^\[tool[.:](pytest|tox).*(\n(?!\[).*)*/gm)],
  [
    /^conftest\.py$/,
    matches(/^(collect_ignore|def pytest_(collect|ignore|runtest|sessionfinish)).*(\n(?!\w|@).*)*/gm),
  ],
  [/^(GNUm|M|m)akefile$|^[jJ]ustfile$/, makeTargets],
  [/^Rakefile$/, matches(/^.*(TestTask|RakeTask|task[ (]+:?(test|spec|default)).*(\n[ \t].*)*/gm)],
  [/^Cargo\.toml$/, matches(/^\s*(autotests|test|doctest|harness)\s*=\s*false/gm)],
  [
    /^pom\.xml$/,
    matches(/<(skipTests|maven\.test\.[\w.]+|testFailureIgnore)>[^<]*|surefire-plugin[^]*?<\/plugin>/g),
  ],
  [/^build\.gradle(\.kts)?$/, matches(/^(tasks\.)?(test\b|(named|withType)\W+[tT]est\b).*(\n[ \t].*)*/gm)],
];

export function isRunnerFile(path: string): boolean {
  return READERS.some(([name]) => name.test(posix.basename(path)));
}

export function runnerPart(path: string, text: string, commands: readonly string[]): string {
  const read = READERS.find(([name]) => name.test(posix.basename(path)))?.[1] ?? whole;
  return read(text, commands).replace(/\s+/g, ' ').trim();
}

/** The programs that a command line starts, such as `scripts/test.sh`, relative to `folder`. */
export function scriptsNamedIn(text: string, folder: string): string[] {
  const started = /(?:\b(?:node|tsx|sh|bash|python3?|ruby) +|(?<=^|[&;|"] ?)(?=[\w.]+\/))([\w./][\w./-]*)/g;
  return [...text.matchAll(started)].map(([, path = '']) => posix.join(folder, path));
}

function manifestPart(text: string, commands: readonly string[]): string {
  const manifest = parseManifest(text);
  if (manifest === null) return '';
  const { scripts } = manifest;
  const names = Object.keys(scripts).toSorted();
  const calledBy = (line: string): string[] => names.filter((name) => wordsOf(line).includes(name));
  // A set visits what is added while it is walked, so this follows scripts that call scripts.
  const used = new Set(['test', ...commands.flatMap(calledBy)]);
  for (const name of used) {
    const hooks = [`pre${name}`, `post${name}`].filter((hook) => hook in scripts);
    for (const next of [...hooks, ...calledBy(scripts[name] ?? '')]) used.add(next);
  }
  const entries = [
    ...names.filter((name) => used.has(name)).map((name) => [name, scripts[name]]),
    ...RUNNER_KEYS.filter((key) => key in manifest).map((key) => [key, manifest[key]]),
  ];
  return entries.length === 0 ? '' : JSON.stringify(entries);
}

function parseManifest(text: string): z.infer<typeof manifestSchema> | null {
  try {
    return manifestSchema.parse(JSON.parse(text.trim()));
  } catch {
    return null;
  }
}

function makeTargets(text: string, commands: readonly string[]): string {
  const rules = new Map(
    [...text.matchAll(/^([\w-]+) *:(?!=).*(\n[ \t].*)*/gm)].map(([rule, name]) => [name, rule]),
  );
  const used = new Set(['test', 'check', ...commands.flatMap(wordsOf)]);
  for (const name of used) for (const word of wordsOf(rules.get(name) ?? '')) used.add(word);
  return [...used].flatMap((name) => rules.get(name) ?? []).join('\n');
}

function wordsOf(line: string): string[] {
  return line.split(/[\s&;|"']+/);
}
