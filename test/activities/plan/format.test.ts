import { parsePlan } from '../../../activities/plan/format/parse.ts';
import { planTextIn } from '../../../activities/plan/format/reply-schema.ts';
import { InputError } from '../../../config/input-error.ts';
import { task } from '../../support/plans.ts';

const parse = (tasks: object[]) => parsePlan('plan.json', JSON.stringify({ tasks }, null, 2));
const making = (id: string, name: string, more = {}) => task(id, { artifact_specs: [{ name }], ...more });

test('all faults are told together, each with its line', async () => {
  const source = `tasks:
  - { id: schema, description: x }
  - { id: schema, description: x }
  - { id: api, description: x, depends_on: [shema] }
  - { id: a, description: x, depends_on: [b] }
  - { id: b, description: x, needs: { spec: a } }
  - { id: behind, description: x, depends_on: [a] }
  - { id: one, description: x, artifact_specs: [{ name: a.js }, { name: ../b.js }] }
  - { id: two, description: x, artifact_specs: [{ name: ./A.js }] }
`;
  const error = await parsePlan('p.yaml', source).catch((thrown) => thrown);
  expect(error.name).toBe('InputError');
  expect(error.message.split('\n')).toEqual([
    expect.stringMatching(/^p.yaml:3:\d+: The id "schema" is repeated/),
    expect.stringMatching(/^p.yaml:4:\d+: .*unknown id "shema". Did you mean "schema"\?/),
    expect.stringMatching(/^p.yaml:8:\d+: .*"..\/b.js" of task "one" leaves the workspace/),
    expect.stringMatching(/^p.yaml:5:\d+: Tasks "a", "b" wait for each other, which is a cycle/),
    expect.stringMatching(/^p.yaml:9:\d+: Tasks "one" and "two" both claim the file "A.js"/),
  ]);
});

test('faults of form are told together with those of the graph and of the workspace', async () => {
  const source = `tasks:
  - { id: a, depends_on: [b] }
  - { id: b, description: x, needs: { spec: a }, agnet: {} }
  - just words
  - { description: x, depends_on: [aa], artifact_specs: [{ name: ../x, verfy: y }] }
`;
  const refuse = () => Promise.reject(new InputError('out is a file.'));
  const error = await parsePlan('p.yaml', source, refuse).catch((thrown) => thrown);
  expect(error.message.split('\n')).toEqual([
    expect.stringMatching(/^p.yaml:2:.*description is missing/),
    expect.stringMatching(/^p.yaml:3:.*Did you mean agent\?/),
    expect.stringMatching(/^p.yaml:4:.*must be a group/),
    expect.stringMatching(/^p.yaml:5:.*Did you mean verify\?/),
    'out is a file.',
    expect.stringMatching(/^p.yaml:5:.*unknown id "aa". Did you mean "a"\?/),
    expect.stringMatching(/^p.yaml:5:.*leaves the workspace/),
    expect.stringMatching(/^p.yaml:2:.*"a", "b" wait for each other/),
  ]);
});

test.each(['', 'words', '[1]', 'tasks: 3', 'tasks: [1'])('%j is refused in one line', async (source) => {
  await expect(parsePlan('p.yaml', source)).rejects.toThrow(/^p.yaml:1:\d+: .*$/);
});

test.each([
  ['no tasks', [], /at least one task/],
  ['a task that waits for itself', [task('a', { depends_on: ['a'] })], /"a" waits for itself/],
  ['an unknown id in needs', [task('a', { needs: { x: 'nowhere' } })], /unknown id "nowhere". Add that task/],
  ['a misspelt key', [task('a', { dependson: [] })], /Did you mean depends_on\?/],
  ['an absolute name', [making('a', '/srv/x')], /leaves the workspace/],
  ['a name that climbs out', [making('a', 'src/../../x')], /leaves the workspace/],
  ['a Windows name that climbs out', [making('a', '..\\x')], /leaves the workspace/],
  ['a name in the home', [making('a', '~/x')], /leaves the workspace/],
  ["a name in git's folder", [making('a', '.GIT/config')], /lies in .git/],
  ['a folder', [making('a', 'src/')], /is a folder/],
  ['a file inside a file', [making('a', 'x'), making('b', 'x/y')], /needs a folder where task "a"/],
  ['one file twice', [task('a', { artifact_specs: ['x', './x'] })], /twice/],
  [
    'too many tasks',
    Array.from({ length: 1001 }, (_, n) => task(`t${n}`)),
    /1001 tasks, and the limit is 1000/,
  ],
  [
    'too many files',
    [task('a', { artifact_specs: [...Array(51).keys()].map((n) => `f${n}`) })],
    /limit is 50/,
  ],
  ['too many bytes', [task('a', { description: 'x'.repeat(2_000_000) })], /limit of 2000000 bytes/],
])('a plan with %s is refused', async (_what, tasks, message) => {
  await expect(parse(tasks)).rejects.toThrow(message);
});

test('tasks that are ordered, even by way of a third, may write one file', async () => {
  const tasks = [making('c', 'x', { needs: { b: 'b' } }), task('b', { depends_on: 'a' }), making('a', 'x')];
  expect((await parse(tasks)).tasks).toHaveLength(3);
});

test("the agentic gem's YAML, with Ruby's symbols and no ids, is read as it is", async () => {
  const source = `---
:tasks:
- description: Find the sources
  agent:
    name: Researcher
    description: ''
    instructions: Be thorough
  on_failure: continue
- description: Sum them up
  id: task-1
:expected_answer:
  format: PDF
  sections: []
  length: 10 pages
`;
  const plan = await parsePlan('plan.yml', source);
  expect(plan.tasks.map(({ id }) => id)).toEqual(['task-1_', 'task-1']);
  expect(plan.tasks[0]).toMatchObject({ agent: { instructions: 'Be thorough' }, on_failure: 'continue' });
  expect(plan.expected_answer).toEqual({ format: 'PDF', sections: [], length: '10 pages' });
});

test("a model's list of needs, and its nulls, become the plan's own form", async () => {
  const needs = [{ name: 'spec', task: 'a' }];
  const tasks = [
    task('a', { needs: [] }),
    task('b', { needs, artifact_specs: [{ name: 'x', verify: null }] }),
  ];
  const plan = await parsePlan('reply', planTextIn(JSON.stringify({ tasks })));
  expect(plan.tasks[1]).toMatchObject({ needs: { spec: 'a' } });
  expect(plan.tasks[1]!.artifact_specs).toEqual([{ name: 'x' }]);
});

test('JSON may have comments, and a // in a text is none', async () => {
  const json = '// mine\n{ "tasks": [ // one\n{ "description": "See https://example.com" },\n] }';
  const yaml = 'tasks:\n  - description: See https://example.com';
  for (const source of [json, yaml])
    expect((await parsePlan('plan', source)).tasks).toMatchObject([
      { description: 'See https://example.com' },
    ]);
});
