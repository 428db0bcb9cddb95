import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { InputError } from '../../../config/input-error.ts';
import { fromCondaForge, inCache, onPath } from '../../../workers/temporal/cli-sources.ts';
import { findTemporalCli } from '../../../workers/temporal/find-cli.ts';

const realCli = process.env['PAWL_TEMPORAL_CLI']!;
// Without the SDK's download, which would reach the internet.
const sources = [onPath, inCache, fromCondaForge];

let home: string;
let env: NodeJS.ProcessEnv;
let cached: string;

beforeEach(async () => {
  home = await mkdtemp(join(tmpdir(), 'pawl-cli-'));
  env = { PATH: join(home, 'bin'), PAWL_CACHE_DIR: join(home, 'cache') };
  cached = join(home, 'cache', 'temporal-cli', 'temporal');
});
afterEach(() => rm(home, { recursive: true, force: true }));

async function cliAt(path: string) {
  await mkdir(dirname(path), { recursive: true });
  await symlink(realCli, path);
  return path;
}

async function script(name: string, body: string) {
  const path = join(home, 'bin', name);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, `#!/bin/sh\nPATH=/usr/bin:/bin\n${body}\n`, { mode: 0o755 });
  return path;
}

const micromambaThat = (installs: string) =>
  script('micromamba', `echo "$*" >> '${home}/calls'\nmkdir -p "$4/bin"\n${installs}`);
const INSTALLS = `ln -s '${realCli}' "$4/bin/temporal"`;

test('config wins over the variable, that over PATH, and PATH over the cache', async () => {
  await cliAt(cached);
  expect(await findTemporalCli({ env, sources })).toBe(cached);
  const onThePath = await cliAt(join(home, 'bin', 'temporal'));
  expect(await findTemporalCli({ env, sources })).toBe(onThePath);
  env['PAWL_TEMPORAL_CLI'] = await cliAt(join(home, 'variable'));
  expect(await findTemporalCli({ env, sources })).toBe(join(home, 'variable'));
  const cli = await cliAt(join(home, 'config'));
  expect(await findTemporalCli({ cli, env, sources })).toBe(cli);
});

test('a wrong setting is an error, even with a good CLI on PATH', async () => {
  await cliAt(join(home, 'bin', 'temporal'));
  await expect(findTemporalCli({ cli: join(home, 'typo'), env, sources })).rejects.toThrow(
    /temporal\.cli names .*typo, which is not a program/,
  );
  env['PAWL_TEMPORAL_CLI'] = await script('other', 'echo hello');
  await expect(findTemporalCli({ env, sources })).rejects.toThrow(
    /PAWL_TEMPORAL_CLI .* is not Temporal's CLI/,
  );
});

test('when every source fails, one message says what was tried and what to install', async () => {
  await script('temporal', 'echo another tool of that name');
  const error = await findTemporalCli({ env, sources }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(
    /PATH: .* is not Temporal's CLI\n.*cache: .* does not exist\n.*micromamba is not on PATH\n.*brew install temporal/,
  );
});

test('two searches at once install once, from conda-forge alone', async () => {
  await micromambaThat(INSTALLS);
  const found = await Promise.all([findTemporalCli({ env, sources }), findTemporalCli({ env, sources })]);
  expect(found).toEqual([cached, cached]);
  expect(await readFile(join(home, 'calls'), 'utf8')).toMatch(
    /^create .* --override-channels --channel conda-forge temporalio-cli\n$/,
  );
});

test('a failed install says why and leaves nothing in the cache', async () => {
  await micromambaThat('echo half > "$4/bin/temporal"; echo "No space left" >&2; exit 1');
  await expect(findTemporalCli({ env, sources })).rejects.toThrow('conda-forge: No space left');
  await micromambaThat('echo half > "$4/bin/temporal"');
  await expect(findTemporalCli({ env, sources })).rejects.toThrow('does not run on this machine');
  expect(existsSync(cached)).toBe(false);
});

test('a damaged cache and the remains of a killed install are replaced', async () => {
  await mkdir(join(dirname(cached), 'staging-killed'), { recursive: true });
  await writeFile(cached, 'half a program');
  await micromambaThat(INSTALLS);
  expect(await findTemporalCli({ env, sources })).toBe(cached);
  expect(await readdir(dirname(cached))).toEqual(['temporal']);
});
