import { factsOf, readRepoArtifacts } from '../../../activities/prodify/artifacts/folder.ts';
import { readSteps } from '../../../activities/prodify/artifacts/plan.ts';
import { readReview } from '../../../activities/prodify/artifacts/review.ts';
import { scratchFolder, write } from '../workspace/project.ts';

test.each([
  '### Step ID: R01\n- Description: Tidy\n- Files: `a.js`, `src/**/*.{js,ts}` (new)\n- Validation command: `npm test`',
  '### Step: R01 - Tidy\n- **Files:** a.js, src/**/*.{js,ts}\n- **Validation command**: npm test',
  '- Step ID: R01\n  - Files:\n    - ./a.js\n    - src/**/*.{js,ts}\n  - Validation command:\n    ```sh\n    npm test\n    ```',
])('a step may be written %j', (text) => {
  const placeholders = '### Step ID:\n### Step ID: <ID>\n- Step ID: TBD\n```\n### Step ID: quoted\n```\n';
  expect(readSteps(`## Steps\n${placeholders}${text}\n## Notes\n- b.js`)).toMatchObject([
    { id: 'R01', files: ['a.js', 'src/**/*.{js,ts}'], command: 'npm test' },
  ]);
});

test.each([
  ['- PASS/FAIL: PASS', 'PASS'],
  ['- **PASS/FAIL:** `fail`', 'FAIL'],
  ['- PASS/FAIL: PASS\n- PASS/FAIL: FAIL', 'FAIL'],
  ['- PASS/FAIL:\n- Notes: PASS', null],
  ['- PASS/FAIL: PASS or FAIL', null],
  ['- PASS/FAIL: <PASS|FAIL>', null],
  ['```\n- PASS/FAIL: PASS\n```\n> - PASS/FAIL: PASS', null],
])('the verdict of %j is %s', (text, verdict) => {
  expect(readReview(text).verdict).toBe(verdict);
});

test('files in another folder, under their new names, win over blank templates', async () => {
  const repo = scratchFolder();
  write(repo, {
    '.prodify/artifacts/run_state.json': '\ufeff{ "artifacts_dir": "notes" }',
    'notes/refactor_plan.md': '### Step ID: <ID>',
    'notes/04-plan.md': '### Step: R01\r\n### Step: R02\r\n',
    'notes/validation_report.md': '- PASS/FAIL:',
    'notes/06-validate.md': '- PASS/FAIL: FAIL',
  });
  expect(factsOf((await readRepoArtifacts(repo))!)).toMatchObject({
    steps: ['R01', 'R02'],
    report: { verdict: 'FAIL' },
    history: null,
  });
});
