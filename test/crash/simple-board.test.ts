import { cp, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { PAWL_BIN } from '../../client/demo/pawl-process.ts';
import { packageRoot } from '../../config/package-root.ts';
import { startTestTemporal } from '../support/temporal.ts';
import { endure } from './endure.ts';
import { crashMatrix, type Ordeal } from './matrix.ts';
import type { Keep } from './openings.ts';
import { BESIDE_SIMPLE } from './outages.ts';
import { openRig, startWorker } from './rig.ts';
import { beginStory, reposFor } from './story.ts';
import { on } from './tripwire.ts';

const canFail: Ordeal = async (calm, keep) => {
  const bin = await patchedBuild(keep, '`comment:${key}`', 'crypto.randomUUID()');
  const temporal = keep(await startTestTemporal());
  const faulty = keep(await openRig({ temporal, board: calm.board, repos: reposFor('faulty'), bin }));
  const work = await beginStory(faulty, 'faulty');
  const points = on('after', calm.writes.filter(({ operation }) => operation === 'CreateComment').slice(-1));

  await endure((await startWorker(faulty)).killed, { work, points });

  const { comments } = calm.end;
  expect(await work.endState()).toEqual({ ...calm.end, comments: [...comments, comments.at(-1)] });
};

crashMatrix(
  'simple',
  async ({ story, end }) => {
    expect(await story.issue.headlines()).toEqual([
      'Ready for review',
      '@pawl Give it a size.',
      'Revised',
      'Merged',
    ]);
    expect(end.statuses).toEqual([
      'Backlog',
      'Todo',
      'In Progress',
      'In Review',
      'In Progress',
      'In Review',
      'Done',
    ]);
    expect(story.wire.replies).toEqual(['build', 'revise']);
  },
  {
    ...BESIDE_SIMPLE,
    'the matrix can fail: in a build that keys comments at random, a kill leaves one comment twice': canFail,
  },
);

/** Returns the `pawl` of a copy of the build in which one piece of code is replaced, in its module and in the bundle. */
async function patchedBuild(keep: Keep, code: string, replacement: string) {
  const root = await mkdtemp(join(tmpdir(), 'pawl-patched-'));
  keep({ close: () => rm(root, { recursive: true, force: true }) });
  for (const name of ['dist', 'prompts', 'package.json'])
    await cp(join(packageRoot, name), join(root, name), { recursive: true });
  await symlink(join(packageRoot, 'node_modules'), join(root, 'node_modules'));
  let patched = 0;
  for (const file of await readdir(join(root, 'dist'), { recursive: true })) {
    const path = join(root, 'dist', file);
    const source = file.endsWith('.js') ? await readFile(path, 'utf8') : '';
    if (!source.includes(code)) continue;
    await writeFile(path, source.replace(code, replacement));
    patched++;
  }
  expect(patched).toBeGreaterThan(0);
  return join(root, relative(packageRoot, PAWL_BIN));
}
