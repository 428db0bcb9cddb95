import { mkdir, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { childEnvironment } from '../../activities/process/environment.ts';
import { createRedactor } from '../../activities/secrets/redactor.ts';
import {
  copyKeyToEnvFile,
  findSigner,
  keepSigningKey,
  readInherited,
} from '../../activities/secrets/signer.ts';
import { loadConfig } from '../../config/load.ts';

let root: string;
beforeAll(async () => void (root = await mkdtemp(join(tmpdir(), 'pawl-signer-'))));
afterAll(() => rm(root, { recursive: true }));

const KEYS = 'LINEAR_API_KEY=linear-1\nGITHUB_TOKEN=github-1';

async function host(dotenv = KEYS, env = {}) {
  const dir = await mkdtemp(join(root, 'host-'));
  const [envFile, dataDir] = [join(dir, '.env'), join(dir, '.pawl')];
  await writeFile(join(dir, 'pawl.yaml'), '');
  await writeFile(envFile, dotenv);
  const config = () => loadConfig(join(dir, 'pawl.yaml'), env);
  const redactor = createRedactor([]);
  return {
    envFile,
    dataDir,
    config,
    redactor,
    id: async () => (await findSigner(await config())).id,
    start: async () => {
      const { id } = await keepSigningKey(await config(), redactor);
      await copyKeyToEnvFile(await config());
      return id;
    },
  };
}

test('hosts with the same credentials have the same key, and one credential alone does not give it', async () => {
  const id = await (await host()).start();
  expect(await (await host()).id()).toBe(id);
  for (const other of ['linear', 'github'])
    expect(await (await host(KEYS.replace(`${other}-1`, 'other'))).id()).not.toBe(id);
});

test('the key outlasts new credentials, together with the loss of the data folder or of .env', async () => {
  const { start, id, envFile, dataDir } = await host();
  const first = await start();
  await writeFile(envFile, (await readFile(envFile, 'utf8')).replace('linear-1', 'linear-2'));
  await rm(dataDir, { recursive: true });
  expect(await start()).toBe(first);
  await writeFile(envFile, KEYS.replaceAll('-1', '-3'));
  expect(await id()).toBe(first);
});

test('the key is in private files alone, is redacted, and reaches no child even by name', async () => {
  const { start, config, dataDir, redactor } = await host();
  await start();
  const { env } = await config();
  expect(redactor.redact(env.PAWL_SIGNING_KEY!)).toBe('[redacted PAWL_SIGNING_KEY]');
  expect((await stat(join(dataDir, 'signing.json'))).mode & 0o077).toBe(0);
  const child = childEnvironment({ source: env, home: join(dataDir, 'home'), pass: ['PAWL_SIGNING_KEY'] });
  expect(child).not.toHaveProperty('PAWL_SIGNING_KEY');

  const committed = await host('PORT=3000', { LINEAR_API_KEY: 'linear', GITHUB_TOKEN: 'github' });
  await committed.start();
  expect(await readFile(committed.envFile, 'utf8')).toBe('PORT=3000');
});

test('a key that is too short is refused', async () => {
  await expect((await host('PAWL_SIGNING_KEY=short')).id()).rejects.toThrow('at least 32 characters');
});

test('only a folder that an older Pawl used takes anything over', async () => {
  const [fresh, old] = [await host(), await host()];
  for (const { dataDir } of [fresh, old]) {
    await mkdir(dataDir);
    await writeFile(join(dataDir, 'host.json'), '{}');
  }
  await fresh.start();
  for (const { dataDir, start } of [fresh, old]) {
    await writeFile(join(dataDir, 'installation.json'), '{}');
    await start();
  }
  expect(await readInherited(fresh.dataDir)).toBeNull();
  expect(await readInherited(old.dataDir)).toEqual({ until: null, records: true });
});
