import { mkdir, mkdtemp, readdir, rm, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { transcriptsFolder } from '../../activities/agents/transcript.ts';
import { removeOldLogs } from '../../activities/housekeeping/old-logs.ts';
import { commandOutputFolder } from '../../activities/validation/commands.ts';

let dataDir: string;
beforeEach(async () => void (dataDir = await mkdtemp(join(tmpdir(), 'pawl-old-logs-'))));
afterEach(() => rm(dataDir, { recursive: true }));

async function write(folder: string, name: string, daysAgo: number) {
  const path = join(folder, name);
  const then = new Date(Date.now() - daysAgo * 24 * 60 * 60_000);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, '');
  await utimes(path, then, then);
  return relative(dataDir, path);
}

test("only old transcripts and commands' output go", async () => {
  const logFolders = [transcriptsFolder(dataDir), commandOutputFolder(dataDir)];
  const kept = [await write(join(dataDir, 'runs'), 'report.json', 31)];
  for (const folder of logFolders) {
    await write(folder, 'old', 31);
    kept.push(await write(folder, 'recent', 29));
  }

  expect(await removeOldLogs(dataDir, 30)).toBe(2);
  const entries = await readdir(dataDir, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  expect(files.map(({ parentPath, name }) => relative(dataDir, join(parentPath, name))).toSorted()).toEqual(
    kept.toSorted(),
  );
});

test('a new data folder has nothing to remove', async () => {
  expect(await removeOldLogs(dataDir, 30)).toBe(0);
});
