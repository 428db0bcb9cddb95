import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { readStored, writeStored } from '../../activities/storage/stored-file.ts';

const schema = z.object({ version: z.literal(1), id: z.string() });

let dir: string;
let path: string;
beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'pawl-stored-'));
  path = join(dir, 'host.json');
});
afterEach(() => rm(dir, { recursive: true }));

test.each(['{"version":2,"id":"a"}', '{"version":2,"ids":["a"]}'])(
  "a newer Pawl's file is neither read nor replaced: %s",
  async (text) => {
    await writeFile(path, text);
    const refusal = `${path} is in version 2 of its format, so a newer Pawl wrote it. Upgrade Pawl.`;
    await expect(readStored(path, schema)).rejects.toThrow(refusal);
    await expect(writeStored(path, { version: 1, id: 'b' })).rejects.toThrow(refusal);
    expect(await readFile(path, 'utf8')).toBe(text);
  },
);

test.each(['', '{"version":1,"i', 'null', '{"id":"a"}', '{"version":1,"id":7}'])(
  'a damaged file is named with the fix, and can be written anew: %j',
  async (text) => {
    await writeFile(path, text);
    await expect(readStored(path, schema)).rejects.toThrow(`${path} is damaged. Restore it`);
    await writeStored(path, { version: 1, id: 'b' });
    expect(await readStored(path, schema)).toEqual({ version: 1, id: 'b' });
  },
);
