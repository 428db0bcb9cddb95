import { mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse as parseEnv } from 'dotenv';
import { carryOut } from '../../../client/setup/init.ts';
import type { InitOptions } from '../../../client/setup/options.ts';
import type { Prompts } from '../../../client/setup/prompts.ts';
import { propose } from '../../../client/setup/propose.ts';
import { ControlClient } from '../../../sandbox/control-client.ts';
import { type SandboxOptions, startSandbox } from '../../../sandbox/index.ts';
import { playPerson } from '../../../sandbox/person.ts';

export type Office = Awaited<ReturnType<typeof openOffice>>;

/** A sandbox, and the keys and URLs that a new user would bring to `pawl init`. */
export async function openOffice(options: Omit<SandboxOptions, 'dir'> = {}) {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'pawl-office-')));
  const settings = { ci: { mode: 'off' }, webhooks: { drop: true }, ...options.settings } as const;
  const sandbox = await startSandbox({ dir: join(root, 'sandbox'), ...options, settings });
  const { info } = sandbox;
  const all = parseEnv(await readFile(join(root, 'sandbox', '.env')));
  const keys = Object.fromEntries(Object.entries(all).filter(([name]) => !name.endsWith('WEBHOOK_SECRET')));
  const urls = { linearUrl: info.linear.url, githubUrl: info.github.url };
  const shell = { PATH: process.env.PATH, HOME: root, PAWL_TEMPORAL_CLI: process.env.PAWL_TEMPORAL_CLI };

  async function newFolder(files: Record<string, string> = {}) {
    const dir = await mkdtemp(join(root, 'folder-'));
    for (const [name, text] of Object.entries(files)) await writeFile(join(dir, name), text);
    const path = join(dir, 'pawl.yaml');
    const proposal = (flags: InitOptions = {}, env: object = keys, ask: Prompts | null = null) =>
      propose(path, { ...urls, ...flags }, { ...shell, ...env }, ask);
    return {
      dir,
      path,
      proposal,
      read: (name: string) => readFile(join(dir, name), 'utf8'),
      async init(...args: Parameters<typeof proposal>) {
        const proposed = await proposal(...args);
        const lines = proposed.changes.flatMap((change) => change.lines);
        return { ...proposed, lines, failure: await carryOut(proposed) };
      },
    };
  }

  const person = playPerson(info);
  let teams = 0;
  return {
    root,
    sandbox,
    keys,
    urls,
    shell,
    person,
    control: new ControlClient(info.controlUrl),
    newFolder,
    /** A team of its own, with Linear's stock statuses. */
    async newTeam() {
      const key = `T${++teams}`;
      const { teamCreate } = await person.linear.graphql<any>(
        'mutation($key: String!) { teamCreate(input: { key: $key, name: $key }) { team { id } } }',
        { key },
      );
      return { key, id: teamCreate.team.id as string };
    },
    async close() {
      await sandbox.close();
      await rm(root, { recursive: true, force: true });
    },
  };
}
