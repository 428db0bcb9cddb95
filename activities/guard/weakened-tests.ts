import { posix } from 'node:path';
import type { Weakening } from '../../workflows/shared/guard.ts';
import { filesAt, readFiles, type StoredFile } from '../workspace/blobs.ts';
import type { Git } from '../workspace/git.ts';
import { uninterrupted, withWorktree, type Workspace } from '../workspace/workspace.ts';
import { compareTests } from './compare-tests.ts';
import { isTestPath, languageOf } from './languages.ts';
import { isRunnerFile, runnerPart, scriptsNamedIn } from './runner.ts';
import { readTestFile, type TestFile } from './test-cases.ts';

const MAX_WEAKENINGS = 20;
const MAX_CHARS = 300;
/** Larger files are generated. A test file that grows past this counts as deleted. */
const MAX_FILE_BYTES = 2_000_000;
/** A test file in a language whose tests are not read. */
const UNREAD_TEST =
  /((^|\/)test[_-][^/]*|[/._-](test|spec)s?|[a-z](Tests?|Spec))\.(sh|php|cs|swift|scala|dart|exs|lua|c|cc|cpp)$|\.bats$/;

export interface Span {
  from: string;
  to: string;
  /** The validation commands, so that the scripts which they start are guarded too. */
  commands?: readonly string[];
}

/** The first 20 ways in which the tests at `to` are easier to pass than those at `from`. It runs none of them. */
export function findWeakenedTests(workspace: Workspace, span: Span): Promise<Weakening[]> {
  return withWorktree(workspace, uninterrupted(), async ({ git }) => {
    const [before, after] = await Promise.all([ownFiles(git, span.from), ownFiles(git, span.to)]);
    const found = [
      ...(await runnerChanges(git, before, after, span.commands ?? [])),
      ...deletedUnread(differing(before, after), differing(after, before)),
      ...compareTests(
        await testsIn(git, differing(before, after)),
        await testsIn(git, differing(after, before)),
      ),
    ];
    const clean = (text: string): string => workspace.internal.host.redactor.redact(text).slice(0, MAX_CHARS);
    return found
      .slice(0, MAX_WEAKENINGS)
      .map(({ kind, path, detail }) => ({ kind, path: clean(path), detail: clean(detail) }));
  });
}

async function ownFiles(git: Git, commit: string): Promise<StoredFile[]> {
  return (await filesAt(git, commit)).filter(
    ({ path, bytes }) => bytes <= MAX_FILE_BYTES && !/(^|\/)(node_modules|vendor)\//.test(path),
  );
}

function differing(files: readonly StoredFile[], others: readonly StoredFile[]): StoredFile[] {
  const blobs = new Map(others.map(({ path, blob }) => [path, blob]));
  return files.filter(({ path, blob }) => blobs.get(path) !== blob);
}

/** Such a file has moved if another like it has its name or its content. */
function deletedUnread(before: readonly StoredFile[], after: readonly StoredFile[]): Weakening[] {
  const tests = after.filter(({ path }) => UNREAD_TEST.test(path));
  const lives = ({ path, blob }: StoredFile): boolean =>
    tests.some((now) => now.blob === blob || posix.basename(now.path) === posix.basename(path));
  return before
    .filter((file) => UNREAD_TEST.test(file.path) && !lives(file))
    .map(({ path }) => ({ kind: 'test_deleted', path, detail: 'The test file is gone.' }));
}

async function testsIn(git: Git, files: readonly StoredFile[]): Promise<TestFile[]> {
  // Rust keeps its unit tests beside the code.
  const candidates = files.filter(
    ({ path }) => languageOf(path) && (isTestPath(path) || path.endsWith('.rs')),
  );
  return [...(await readFiles(git, candidates))].flatMap(([path, text]) => {
    const language = languageOf(path);
    return language === null ? [] : [readTestFile(path, text, language)];
  });
}

async function runnerChanges(
  git: Git,
  before: readonly StoredFile[],
  after: readonly StoredFile[],
  commands: readonly string[],
): Promise<Weakening[]> {
  const partsOf = async (
    files: readonly StoredFile[],
    wanted: (path: string) => boolean,
  ): Promise<Map<string, string>> => {
    const texts = await readFiles(
      git,
      files.filter(({ path }) => wanted(path)),
    );
    return new Map([...texts].map(([path, text]) => [path, runnerPart(path, text, commands)]));
  };
  const scripts = new Set([
    ...commands.flatMap((command) => scriptsNamedIn(command, '.')),
    ...[...(await partsOf(before, isRunnerFile))].flatMap(([path, part]) =>
      scriptsNamedIn(part, posix.dirname(path)),
    ),
  ]);
  const isGuarded = (path: string): boolean =>
    isRunnerFile(path) || (scripts.has(path) && !languageOf(path)?.testFile.test(path));
  const was = await partsOf(differing(before, after), isGuarded);
  const is = await partsOf(differing(after, before), isGuarded);
  // Setting up a runner weakens nothing where there was nothing to run.
  const hadTests = (folder: string): boolean =>
    before.some(
      ({ path }) =>
        (folder === '.' || path.startsWith(`${folder}/`)) && (isTestPath(path) || path.endsWith('.rs')),
    );
  return [...new Set([...was.keys(), ...is.keys()])]
    .filter((path) => (was.get(path) ?? '') !== (is.get(path) ?? ''))
    .filter(
      (path) =>
        scripts.has(path) || hadTests(posix.dirname(path)) || (commands.length > 0 && Boolean(was.get(path))),
    )
    .map((path) => ({
      kind: 'runner_changed',
      path,
      detail: "The test script or the runner's settings changed.",
    }));
}
