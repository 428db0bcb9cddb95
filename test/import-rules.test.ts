import { copyFile, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { packageRoot } from '../config/package-root.ts';

const MAY_IMPORT: Record<string, string[]> = {
  client: ['workers', 'activities', 'config', 'workflows', 'sandbox'],
  workers: ['activities', 'config', 'workflows'],
  activities: ['config', 'workflows'],
  config: ['workflows'],
  workflows: [],
  sandbox: [],
};
const LAYERS = Object.keys(MAY_IMPORT);

const imports = (target: string) => `import { a } from '${target}';\nexport const b = a;\n`;
const FORMS = [
  imports,
  (target: string) => `import type { A } from '${target}';\nexport type B = A;\n`,
  (target: string) => `import '${target}';\n`,
  (target: string) => `export * from '${target}';\n`,
  (target: string) => `export const b = await import('${target}');\n`,
];

const cases: { file: string; code: string; allowed: boolean }[] = [];
function rule(folder: string, target: string, allowed: boolean) {
  for (const form of FORMS) cases.push({ file: `${folder}/${cases.length}.ts`, code: form(target), allowed });
}

for (const from of LAYERS) {
  for (const to of [...LAYERS, 'test', 'scripts', 'dist']) {
    const allowed = from === to || MAY_IMPORT[from]!.includes(to);
    rule(from, `../${to}/a.ts`, allowed);
    rule(from, `./../${to}/a.ts`, allowed);
    rule(`${from}/one/two`, `../../../${to}/deep/a.ts`, allowed);
  }
  for (const own of ['./a.ts', './deep/a.ts', '../shared/a.ts']) rule(`${from}/one`, own, true);
  rule(from, 'pawl-orchestrator', false);
  for (const library of ['zod', 'node:fs', '@temporalio/client', '@temporalio/activity']) {
    rule(from, library, from !== 'workflows');
  }
}
rule('workflows', '@temporalio/workflow', true);
rule('workflows', '@temporalio/common', true);
rule('workflows', '@temporalio/workflow-extras', false);
rule('workflows', '../node_modules/zod/index.js', false);

test('the linter refuses exactly the imports that run the wrong way', async () => {
  const project = await mkdtemp(join(tmpdir(), 'pawl-imports-'));
  try {
    await copyFile(join(packageRoot, '.oxlintrc.json'), join(project, '.oxlintrc.json'));
    for (const { file, code } of cases) {
      await mkdir(dirname(join(project, file)), { recursive: true });
      await writeFile(join(project, file), code);
    }
    const oxlint = join(packageRoot, 'node_modules', '.bin', 'oxlint');
    const { stdout } = await execa(oxlint, ['--format=json'], { cwd: project, reject: false });
    const findings: { code: string; severity: string; filename: string }[] = JSON.parse(stdout).diagnostics;
    const refused = new Set(
      findings
        .filter(({ code, severity }) => code.includes('no-restricted-imports') && severity === 'error')
        .map(({ filename }) => filename),
    );
    expect(cases.filter(({ file, allowed }) => refused.has(file) === allowed)).toEqual([]);
  } finally {
    await rm(project, { recursive: true, force: true });
  }
});
