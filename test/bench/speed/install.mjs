import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { createIsolation } from '../../../dist/activities/process/isolation.js';
import { createRedactor } from '../../../dist/activities/secrets/redactor.js';
import { createCommands } from '../../../dist/activities/validation/commands.js';
import { repoCommands } from '../../../dist/activities/validation/repo-commands.js';
import { createWorkspaces } from '../../../dist/activities/workspace/workspaces.js';
import { networkVariables } from '../../../dist/activities/process/environment.js';

const DEPENDENCIES = { 'react-scripts': '5.0.1' };
const REPO = { setup: ['npm ci'], env: [], setupEnv: [], caches: [], validateNetwork: false };

/**
 * Three commits with one lockfile, each validated from a clean checkout, and timed from the request to the result,
 * less the test itself, during which the next spare copy is begun. `second` is asked for the moment that `first`
 * has its result, so it waits for, and shares the machine with, all that Pawl does in the background. Before
 * `afterPause` that work ends, as it would during an agent's turn, which takes `pauseSeconds`. It needs the npm
 * registry.
 */
export async function timeInstalls() {
  const root = await mkdtemp(join(tmpdir(), 'pawl-install-'));
  const [repo, dataDir] = [join(root, 'app'), join(root, 'data')];
  const env = { ...networkVariables(process.env), PATH: process.env.PATH, HOME: join(root, 'home') };
  const run = execa({ cwd: repo, env, extendEnv: false });
  async function commit(text) {
    await writeFile(join(repo, 'index.js'), text);
    await run`git add -A`;
    await run`git -c user.name=Bench -c user.email=bench@example.com commit -qm ${text}`;
    return (await run`git rev-parse HEAD`).stdout;
  }
  let background;
  try {
    await mkdir(repo);
    await writeFile(join(repo, 'package.json'), JSON.stringify({ name: 'app', dependencies: DEPENDENCIES }));
    await run`git init -q`;
    await run`npm install --package-lock-only --no-audit`;
    const { packages } = JSON.parse(await readFile(join(repo, 'package-lock.json'), 'utf8'));

    const isolation = await createIsolation({ mode: 'auto', hidden: [dataDir], env });
    const host = { dataDir, isolation, env, redactor: createRedactor([]) };
    const commands = createCommands(host, createWorkspaces(host));
    background = commands.workInBackground();
    async function validate(owner) {
      const request = { id: String(owner), key: 'run', source: { name: 'app', url: repo }, owner };
      const lists = repoCommands({ ...REPO, validate: ['node index.js'] }, 1_200_000);
      const sha = await commit(`require('webpack'); // ${owner}`);
      const start = performance.now();
      const ran = await commands.cleanRun(
        { ...request, ...lists, commit: sha },
        new AbortController().signal,
      );
      if (ran.failure) throw new Error(ran.failure.excerpt);
      const [npmSeconds, testSeconds] = [ran.setup, ran].map((list) => list.commands[0].durationMs / 1000);
      return { wholeSeconds: (performance.now() - start) / 1000 - testSeconds, npmSeconds, testSeconds };
    }
    const [first, second] = [await validate(null), await validate('issue')];
    const pauseStart = performance.now();
    await background.idle();
    const pauseSeconds = (performance.now() - pauseStart) / 1000;
    const afterPause = await validate('another issue');
    return { packages: Object.keys(packages).length - 1, first, second, pauseSeconds, afterPause };
  } finally {
    await background?.stop();
    await rm(root, { recursive: true, force: true });
  }
}
