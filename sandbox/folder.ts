import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { stringify } from 'yaml';
import { z } from 'zod';
import { type Credentials, githubVariables, linearVariables } from './credentials.ts';
import { parseJson } from './http.ts';
import type { SandboxInfo } from './info.ts';
import { SandboxStartError } from './start-error.ts';

const STATE = '.sandbox';
const OWN_FILES = ['sandbox.json', 'pawl.yaml', '.env', '.pawl', STATE];
const OWN_VARIABLE = /^(LINEAR_(API_KEY|CLIENT_\w+)|GITHUB_(TOKEN|APP_\w+)|(LINEAR|GITHUB)_WEBHOOK_SECRET)=/;

/** What tells an earlier sandbox's files, even edited ones, from somebody's own. */
const Marks = z.object({ version: z.literal(1), linearUrl: z.string(), linearKey: z.string() });

export interface Folder {
  configPath: string;
  /** Where the bare repos and CI checkouts live. */
  stateDir: string;
  publish(info: SandboxInfo, config: object): Promise<void>;
  release(): Promise<void>;
}

/** Takes a folder for a new sandbox, clearing what an earlier one left and nothing else. */
export async function claimFolder(path: string, linearUrl: string, keys: Credentials): Promise<Folder> {
  const dir = resolve(path);
  const stateDir = join(dir, STATE);
  const pidFile = join(stateDir, 'pid');
  await mkdir(dir, { recursive: true }).catch((error: Error) => {
    throw new SandboxStartError(`Cannot use ${dir} as a folder (${error.message}). Choose another one.`);
  });
  await refuseForeignFiles(dir);
  await refuseRunningSandbox(pidFile);

  const addedVariables = (await read(join(dir, '.env')))
    .split('\n')
    .filter((line) => line !== '' && !OWN_VARIABLE.test(line));
  for (const name of OWN_FILES) await rm(join(dir, name), { recursive: true, force: true });
  await mkdir(stateDir);
  const marks: z.infer<typeof Marks> = { version: 1, linearUrl, linearKey: keys.linear.pawl };
  await writeFile(join(stateDir, 'marks.json'), JSON.stringify(marks), { mode: 0o600 });
  await writeFile(pidFile, String(process.pid));
  const own = {
    ...linearVariables(keys.apps, keys.linear.pawl),
    LINEAR_WEBHOOK_SECRET: keys.linear.webhookSecret,
    ...githubVariables(keys.apps, keys.github.pawl),
    GITHUB_WEBHOOK_SECRET: keys.github.webhookSecret,
  };
  const variables = [...Object.entries(own).map(([name, value]) => `${name}=${value}`), ...addedVariables];
  await writeFile(join(dir, '.env'), `${variables.join('\n')}\n`, { mode: 0o600 });

  const configPath = join(dir, 'pawl.yaml');
  return {
    configPath,
    stateDir,
    async publish(info, config) {
      await writeFile(configPath, stringify(config));
      // Scripts wait for this file, so it comes last and whole.
      await writeFileAtomic(join(dir, 'sandbox.json'), `${JSON.stringify(info, null, 2)}\n`);
    },
    release: () => rm(pidFile, { force: true }),
  };
}

async function refuseForeignFiles(dir: string): Promise<void> {
  const marks = Marks.safeParse(parseJson(Buffer.from(await read(join(dir, STATE, 'marks.json'))))).data;
  for (const name of OWN_FILES) {
    const file = join(dir, name);
    if (!existsSync(file)) continue;
    if (marks) {
      if (name === '.pawl' || name === STATE) continue;
      if ((await read(file)).includes(name === '.env' ? marks.linearKey : marks.linearUrl)) continue;
    }
    throw new SandboxStartError(
      `${file} was not written by a sandbox, and would be replaced. Choose another folder, or move it away.`,
    );
  }
}

async function refuseRunningSandbox(pidFile: string): Promise<void> {
  const pid = Number(await read(pidFile));
  if (!(pid > 0)) return;
  try {
    process.kill(pid, 0);
  } catch {
    return;
  }
  throw new SandboxStartError(
    `Process ${pid} runs a sandbox in this folder. Stop it first or, if it is no sandbox, delete ${pidFile}.`,
  );
}

function read(file: string): Promise<string> {
  return readFile(file, 'utf8').catch(() => '');
}
