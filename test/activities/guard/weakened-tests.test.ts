import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { compareTests } from '../../../activities/guard/compare-tests.ts';
import { languageOf } from '../../../activities/guard/languages.ts';
import { readTestFile } from '../../../activities/guard/test-cases.ts';
import { findWeakenedTests } from '../../../activities/guard/weakened-tests.ts';
import { commit, createProject, SECRET } from '../workspace/project.ts';

type Files = Record<string, string>;
const parse = (files: Files) =>
  Object.entries(files).map(([path, text]) => readTestFile(path, text, languageOf(path)!));
const kinds = (before: Files, after: Files) => [
  ...new Set(compareTests(parse(before), parse(after)).map(({ kind }) => kind)),
];

const ADDS = `  it('adds', () => {\n    expect(add(1, 2)).toBe(3);\n    expect(add(0, 0)).toBe(0);\n  });\n`;
const SPLITS = `  test.each([1, 2])('splits %d', (n) => {\n    expect(split(/[)']/, n)).toEqual([]);\n  });\n`;
const SAMPLES: Files = {
  'a.test.ts': `describe('sums', () => {\n${ADDS}${SPLITS}});\n`,
  'test_a.py': `class TestSums:\n    def test_adds(self):\n        assert add(1, 2) == 3\n\n    def test_more(self):\n        assert more()\n`,
  'a_test.go': `package a\n\nfunc TestAdds(t *testing.T) {\n\tif add(1, 2) != 3 {\n\t\tt.Fatal("wrong")\n\t}\n}\n`,
  'a_spec.rb': `describe Sums do\n  it 'adds' do\n    expect(add(1, 2)).to eq(3)\n  end\nend\n`,
  'src/a.rs': `mod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(1, 2), 3);\n    }\n}\n`,
  'ATest.java': `class ATest {\n  @Test\n  void adds() {\n    assertEquals(3, add(1, 2));\n  }\n}\n`,
  'plain.test.js': `if (add(1, 2) !== 3) throw new Error('sum');\nif (add(2, 2) !== 4) {\n  process.exit(1);\n}\n`,
  'test/run.js': `assert.equal(add(1, 2), 3);\nassert.equal(add(2, 2), 4);\n`,
};

test.each([
  ['a.test.ts', ADDS, '', 'test_deleted'],
  ['a.test.ts', SPLITS, `/* ${SPLITS} */`, 'test_deleted'],
  ['a.test.ts', 'it(', 'it.skip(', 'test_skipped'],
  ['a.test.ts', 'it(', 'xit(', 'test_skipped'],
  ['a.test.ts', "'adds',", "'adds', { skip: true },", 'test_skipped'],
  ['a.test.ts', 'describe(', 'describe.skip(', 'test_skipped'],
  ['a.test.ts', 'it(', 'it.only(', 'tests_narrowed'],
  ['a.test.ts', 'expect(add(0', '// expect(add(0', 'assertions_removed'],
  ['a.test.ts', 'expect(add(0, 0)).toBe(0)', 'expect(true).toBe(true)', 'assertions_removed'],
  ['a.test.ts', 'expect(add(1', 'return;\n    expect(add(1', 'assertions_removed'],
  ['test/run.js', 'assert.equal(add(2, 2), 4);', '', 'assertions_removed'],
  ['plain.test.js', 'throw new Error', 'console.log', 'assertions_removed'],
  ['plain.test.js', 'process.exit(1);', '', 'assertions_removed'],
  ['test_a.py', 'test_adds', 'adds', 'test_deleted'],
  [
    'test_a.py',
    '    def test_more',
    '    @pytest.mark.skip(\n        reason="x"\n    )\n    def test_more',
    'test_skipped',
  ],
  ['test_a.py', 'class', '@unittest.skip("x")\nclass', 'test_skipped'],
  ['test_a.py', 'assert more()', 'assert True', 'assertions_removed'],
  ['a_test.go', '\tif', '\tt.Skip()\n\tif', 'test_skipped'],
  ['a_test.go', 't.Fatal', 't.Log', 'assertions_removed'],
  ['a_spec.rb', "it '", "xit '", 'test_skipped'],
  ['a_spec.rb', 'expect(add(1, 2)).to eq(3)', 'add(1, 2)', 'assertions_removed'],
  ['src/a.rs', '#[test]', '#[ignore]\n    #[test]', 'test_skipped'],
  ['src/a.rs', '#[test]', '', 'test_deleted'],
  ['ATest.java', '@Test', '@Test @Disabled', 'test_skipped'],
  ['ATest.java', 'assertEquals(3, add(1, 2))', 'assertTrue(true)', 'assertions_removed'],
])('in %s, turning %j into %j is caught as %s', (path, old, edit, kind) => {
  expect(kinds({ [path]: SAMPLES[path] }, { [path]: SAMPLES[path].replace(old, edit) })).toEqual([kind]);
});

test.each(Object.keys(SAMPLES))('%s may move, and its tests and what they call may be renamed', (path) => {
  const renamed = SAMPLES[path].replace(/([aA]dds)/, '$1_up').replaceAll('add(', 'plus(');
  expect(kinds({ [path]: SAMPLES[path] }, { [`moved/${path}`]: renamed })).toEqual([]);
});

test('a test may move to another file, but not to one that no runner picks up', () => {
  const before = { 'test/a.test.js': ADDS + SPLITS };
  expect(kinds(before, { 'test/a.test.js': ADDS, 'test/b.test.js': SPLITS })).toEqual([]);
  expect(kinds(before, { 'test/a.test.js': ADDS, 'test/b.js': SPLITS })).toEqual(['test_deleted']);
});

test('a new test does not make up for a deleted one', () => {
  expect(kinds({ 'a.test.js': ADDS }, { 'a.test.js': SPLITS })).toEqual(['test_deleted']);
});

test('between two commits, only changes to what judges the code are reported, bounded and redacted', async () => {
  const manifest = (unit: string, more = {}) =>
    JSON.stringify({ scripts: { test: 'npm run unit', unit, ...more } });
  const many = Array.from({ length: 30 }, (_, n) => `it('${SECRET} ${n}', () => {});`).join('\n');
  const project = createProject({
    'package.json': manifest('sh ci/go.sh'),
    'ci/go.sh': 'jest',
    'a.test.js': many,
  });
  const workspace = await project.ensure();
  const after = async (files: Files, from = project.first) =>
    findWeakenedTests(workspace, { from, to: (await commit(workspace, files)).head });

  expect(
    await after({ 'package.json': manifest('sh ci/go.sh', { start: 'node .' }), 'new/jest.config.js': 'x' }),
  ).toEqual([]);
  const changed = await after({
    'package.json': manifest('true'),
    'ci/go.sh': 'true',
    'jest.config.js': 'x',
  });
  expect(changed.map(({ kind, path }) => `${kind} ${path}`).toSorted()).toEqual([
    'runner_changed ci/go.sh',
    'runner_changed jest.config.js',
    'runner_changed package.json',
  ]);

  const { head } = await commit(workspace);
  rmSync(join(workspace.path, 'a.test.js'));
  const deleted = await after({}, head);
  expect(deleted).toHaveLength(20);
  expect(deleted[0]).toEqual({
    kind: 'test_deleted',
    path: 'a.test.js',
    detail: 'The test "[redacted GITHUB_TOKEN] 0" is gone.',
  });
});

test('a test file in another language may move, and may not be deleted', async () => {
  const project = createProject({ 'tests/CartTest.php': 'cart', 'tests/test_cli.sh': 'cli' });
  const workspace = await project.ensure();
  rmSync(join(workspace.path, 'tests'), { recursive: true });
  const { head } = await commit(workspace, { 'spec/BasketTest.php': 'cart' });
  expect(await findWeakenedTests(workspace, { from: project.first, to: head })).toMatchObject([
    { kind: 'test_deleted', path: 'tests/test_cli.sh' },
  ]);
});
