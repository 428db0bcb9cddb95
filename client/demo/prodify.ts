import { join } from 'node:path';
import { execa } from 'execa';
import pc from 'picocolors';
import { evaluationLines } from '../../activities/prodify/evaluation-report.ts';
import type { RunResult } from '../prodify/carry-out.ts';
import { MESSY_SHOP, messyShopScript } from './messy-shop.ts';
import { PAWL_BIN } from './pawl-process.ts';
import { type DemoOptions, onStage, writeFiles } from './stage.ts';

export async function demo(options: DemoOptions): Promise<void> {
  const { live } = options;
  await onStage(messyShopScript, options, async ({ dir, env, configPath, interrupted, write }) => {
    const model = live
      ? 'live, on your key'
      : 'scripted, so what it judges is made up. `--live` uses your own key';
    write(
      `${pc.bold('Pawl demo: Prodify')}\nPawl, Temporal, git, the tests and the Claude binary are real. The model is ${model}.`,
    );
    const repo = join(dir, 'shop');
    await writeFiles(repo, MESSY_SHOP);
    const how = {
      cwd: repo,
      env: { ...env, GIT_CONFIG_GLOBAL: '/dev/null' },
      extendEnv: false,
      stdin: 'ignore',
      cancelSignal: interrupted,
    } as const;
    const git = async (...args: string[]): Promise<string> => (await execa('git', args, how)).stdout;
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
    const child = execa(
      process.execPath,
      [PAWL_BIN, 'prodify', 'run', '.', '--json', '--config', configPath],
      {
        ...how,
        reject: false,
        forceKillAfterDelay: false,
      },
    );
    for await (const line of child.iterable({ from: 'stderr' })) write(line);
    const { stdout } = await child;
    if (interrupted.aborted || stdout === '') throw new Error('The demo ended before its run did.');
    const result = JSON.parse(stdout) as RunResult;
    const { status, branch, evaluation, detail } = result;
    if (status !== 'completed' || branch === null || evaluation === null)
      throw new Error(`The run is ${status}: ${detail}`);

    write(`\n${pc.bold(`$ git log --oneline ${branch}`)}\n${await git('log', '--oneline', branch)}`);
    write(`\n${evaluationLines(evaluation)}`);
    return { result, kept: `The repo is in ${repo}.` };
  });
}
