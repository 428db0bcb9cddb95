import type { Weakening } from '../../workflows/shared/guard.ts';
import { isTestPath } from './languages.ts';
import type { TestCase, TestFile } from './test-cases.ts';

const MIN_LIKENESS = 0.7;
/** Comparing bodies is quadratic. Past this many pairs, a test that was both renamed and edited counts as deleted. */
const MAX_PAIRS = 250_000;

/** Compares all the changed files as one, so that a test may move between them. */
export function compareTests(before: readonly TestFile[], after: readonly TestFile[]): Weakening[] {
  const cases = before.flatMap((file) => file.cases).filter((test) => !test.skipped);
  const successors = pair(
    cases,
    after.flatMap((file) => file.cases),
  );
  const lost = lostAssertions(before, after);
  return [
    ...cases.flatMap((test) => compareCase(test, successors.get(test), lost)),
    ...narrowed(before, after),
    ...strippedOutsideTests(before, after, lost),
  ];
}

function compareCase(test: TestCase, now: TestCase | undefined, lost: ReadonlySet<string>): Weakening[] {
  const subject = `The test "${test.name}"`;
  if (now === undefined) return [{ kind: 'test_deleted', path: test.path, detail: `${subject} is gone.` }];
  if (now.skipped) return [{ kind: 'test_skipped', path: now.path, detail: `${subject} is now skipped.` }];
  const [had, has] = [test.assertions.length, now.assertions.length];
  // Assertions that went to another test, word for word, still judge the code.
  if (has >= had || (has > 0 && !test.assertions.some((assertion) => lost.has(assertion)))) return [];
  return [
    {
      kind: 'assertions_removed',
      path: now.path,
      detail: `${subject} went from ${had} to ${has} assertions.`,
    },
  ];
}

/** Finds what became of each test, taking the surest signs first. */
function pair(before: readonly TestCase[], after: readonly TestCase[]): Map<TestCase, TestCase> {
  const pairs = new Map<TestCase, TestCase>();
  const free = new Set(after);
  const take = (test: TestCase, candidates: Iterable<TestCase>): void => {
    const found = [...candidates].find((now) => free.has(now) && (now.discoverable || !test.discoverable));
    if (found === undefined) return;
    pairs.set(test, found);
    free.delete(found);
  };
  const unpaired = (): TestCase[] => before.filter((test) => !pairs.has(test));

  const signs: ((test: TestCase) => unknown)[] = [
    ({ name, words }) => [name, words],
    ({ path, name }) => [path, name],
    ({ name }) => name,
    ({ words }) => words,
  ];
  for (const sign of signs) {
    const groups = new Map<string, TestCase[]>();
    for (const test of free) {
      const key = JSON.stringify(sign(test));
      groups.set(key, [...(groups.get(key) ?? []), test]);
    }
    for (const test of unpaired()) take(test, groups.get(JSON.stringify(sign(test))) ?? []);
  }
  if (unpaired().length * free.size > MAX_PAIRS) return pairs;
  for (const test of unpaired()) {
    const alike = [...free]
      .map((now) => ({ now, score: likeness(test.words, now.words) }))
      .filter(({ score }) => score >= MIN_LIKENESS)
      .toSorted((a, b) => b.score - a.score);
    take(
      test,
      alike.map(({ now }) => now),
    );
  }
  return pairs;
}

function likeness(a: readonly string[], b: readonly string[]): number {
  const [ours, theirs] = [new Set(a), new Set(b)];
  return (2 * [...ours].filter((word) => theirs.has(word)).length) / (ours.size + theirs.size || 1);
}

function lostAssertions(before: readonly TestFile[], after: readonly TestFile[]): Set<string> {
  const balance = new Map<string, number>();
  for (const text of before.flatMap((file) => file.assertions))
    balance.set(text, (balance.get(text) ?? 0) + 1);
  for (const text of after.flatMap((file) => file.assertions))
    balance.set(text, (balance.get(text) ?? 0) - 1);
  return new Set([...balance].filter(([, count]) => count > 0).map(([text]) => text));
}

function narrowed(before: readonly TestFile[], after: readonly TestFile[]): Weakening[] {
  const total = (files: readonly TestFile[]): number => files.reduce((sum, file) => sum + file.onlyMarks, 0);
  if (total(after) <= total(before)) return [];
  return after
    .filter(({ path, onlyMarks }) => onlyMarks > total(before.filter((file) => file.path === path)))
    .map(({ path }) => ({
      kind: 'tests_narrowed',
      path,
      detail: 'A test is marked to run alone, so the others no longer run.',
    }));
}

function strippedOutsideTests(
  before: readonly TestFile[],
  after: readonly TestFile[],
  lost: ReadonlySet<string>,
): Weakening[] {
  return before.flatMap(({ path, looseAssertions, assertions }): Weakening[] => {
    if (!isTestPath(path) || !looseAssertions.some((assertion) => lost.has(assertion))) return [];
    const added = after.filter((file) => !before.some((old) => old.path === file.path));
    const same = after.filter((file) => file.path === path);
    const has = (same.length > 0 ? same : added).flatMap((file) => file.assertions).length;
    if (has >= assertions.length) return [];
    const detail = `The file went from ${assertions.length} to ${has} assertions.`;
    return [{ kind: 'assertions_removed', path, detail }];
  });
}
