import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { identify } from '../../../activities/process/identity.ts';
import { writeStored } from '../../../activities/storage/stored-file.ts';
import { lockDataDir } from '../../../workers/data-lock.ts';

let home: string;
let dataDir: string;
beforeEach(async () => {
  home = await mkdtemp(join(tmpdir(), 'pawl-lock-'));
  dataDir = join(home, 'data');
});
afterEach(() => rm(home, { recursive: true, force: true }));

test('the data folder is private and ignored by git', async () => {
  await lockDataDir(dataDir);
  expect((await stat(dataDir)).mode & 0o777).toBe(0o700);
  expect(await readFile(join(dataDir, '.gitignore'), 'utf8')).toBe('*\n');
});

test('a second Pawl is refused until the first lets go', async () => {
  const release = await lockDataDir(dataDir);
  await expect(lockDataDir(dataDir)).rejects.toThrow(`Another Pawl (pid ${process.pid}) is using ${dataDir}`);
  await release();
  await lockDataDir(dataDir);
  await release();
  await expect(lockDataDir(dataDir)).rejects.toThrow('Another Pawl');
});

test('after kill -9 of the owner, exactly one of several starts gets the folder', async () => {
  const owner = spawn('cat');
  await writeStored(join(dataDir, 'owner.json'), { version: 1, process: await identify(owner.pid!) });
  await expect(lockDataDir(dataDir)).rejects.toThrow(`pid ${owner.pid}`);
  owner.kill('SIGKILL');
  await once(owner, 'exit');
  const starts = await Promise.allSettled([1, 2, 3, 4].map(() => lockDataDir(dataDir)));
  expect(starts.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
});

test("a process that inherited the owner's pid does not hold the folder", async () => {
  const earlier = { ...(await identify(process.pid)), started: 'earlier' };
  await writeStored(join(dataDir, 'owner.json'), { version: 1, process: earlier });
  await expect(lockDataDir(dataDir)).resolves.toEqual(expect.any(Function));
});

test('a file in place of the folder is refused', async () => {
  await writeFile(dataDir, '');
  await expect(lockDataDir(dataDir)).rejects.toThrow('Choose another dataDir');
});
