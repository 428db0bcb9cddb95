import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import pc from 'picocolors';
import { evaluationLines } from '../../activities/prodify/evaluation-report.ts';
import { interruption, whenAborted } from '../interruption.ts';
import { print, printJson, progress } from '../output.ts';
import type { RunResult } from '../prodify/carry-out.ts';
import type { DemoOptions } from './demo.ts';
import { MESSY_SHOP, messyShopScript } from './messy-shop.ts';
import { PAWL_BIN } from './pawl-process.ts';
import { onStage } from './stage.ts';

export async function demo({ keep, live, json }: DemoOptions, configPath: string): Promise<void> {
  const interrupted = interruption();
  const write = json ? progress : print;
  await onStage(live ? null : messyShopScript, configPath, async (stage) => {
    const model = live
      ? 'live, on your key'
      : 'scripted, so what it judges is made up. `--live` uses your own key';
    write(
      `${pc.bold('Pawl demo: Prodify')}\nPawl, Temporal, git, the tests and the Claude binary are real. The model is ${model}.`,
    );
    const repo = join(stage.dir, 'shop');
    for (const [path, text] of Object.entries(MESSY_SHOP)) {
      await mkdir(dirname(join(repo, path)), { recursive: true });
      await writeFile(join(repo, path), text);
    }
    const env = { ...stage.env, XDG_STATE_HOME: join(stage.dir, 'state'), GIT_CONFIG_GLOBAL: '/dev/null' };
    const options = { cwd: repo, env, extendEnv: false, stdin: 'ignore', cancelSignal: interrupted } as const;
    const git = async (...args: string[]): Promise<string> => (await execa('git', args, options)).stdout;
    await git('init', '--quiet', '--initial-branch=main');
    await git('add', '.');
    await git(
      '-c',
      'user.name=Sample',
      '-c',
      'user.email=sample@example.com',
      'commit',
      '-qm',
      'A messy shop',
    );

    write(`\n${pc.bold('$ pawl prodify run .')}`);
    const child = execa(process.execPath, [PAWL_BIN, 'prodify', 'run', '.', '--json'], {
      ...options,
      reject: false,
      forceKillAfterDelay: false,
    });
    for await (const line of child.iterable({ from: 'stderr' })) write(line);
    const { stdout } = await child;
    if (interrupted.aborted || stdout === '') throw new Error('The demo ended before its run did.');
    const result = JSON.parse(stdout) as RunResult;
    const { status, branch, evaluation, detail } = result;
    if (status !== 'completed' || branch === null || evaluation === null)
      throw new Error(`The run is ${status}: ${detail}`);

    write(`\n${pc.bold(`$ git log --oneline ${branch}`)}\n${await git('log', '--oneline', branch)}`);
    write(`\n${evaluationLines(evaluation)}`);
    if (json) printJson({ model: live ? 'live' : 'scripted', ...result });
    if (!keep) return;
    write(`\nThe repo is in ${repo}. Ctrl-C ends the demo, and removes it.`);
    const alive = setInterval(() => {}, 60_000);
    await whenAborted(interrupted).finally(() => clearInterval(alive));
  });
}
