import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import pc from 'picocolors';
import { readReport } from '../../activities/hygiene/report/store.ts';
import { trace } from '../../activities/process/real-path.ts';
import { interruption, whenAborted } from '../interruption.ts';
import { plain, print, printJson, progress } from '../output.ts';
import type { DemoOptions } from './demo.ts';
import { PAWL_BIN } from './pawl-process.ts';
import { onStage } from './stage.ts';
import { STALE_REPO, staleDocsScript } from './stale-docs.ts';

export async function demo({ keep, live, json }: DemoOptions, configPath: string): Promise<void> {
  const interrupted = interruption();
  const write = json ? progress : print;
  await onStage(live ? null : staleDocsScript, configPath, async (stage) => {
    const repo = trace(join(stage.dir, 'shop')).real;
    for (const [path, text] of Object.entries(STALE_REPO)) {
      await mkdir(dirname(join(repo, path)), { recursive: true });
      await writeFile(join(repo, path), text);
    }
    /** Runs the real command, and says whether it exited with 0. */
    const pawl = async (...args: string[]): Promise<boolean> => {
      write(`\n${pc.bold(`$ pawl hygiene ${args.join(' ')}`)}`);
      const env = { ...stage.env, XDG_STATE_HOME: join(stage.dir, 'state') };
      const options = { cwd: repo, env, extendEnv: false, cancelSignal: interrupted, reject: false } as const;
      const child = execa(process.execPath, [PAWL_BIN, 'hygiene', ...args], {
        ...options,
        stdin: 'ignore',
        all: true,
      });
      for await (const line of child.iterable({ from: 'all' })) write(line);
      if (interrupted.aborted) throw new Error('The demo was stopped.');
      return (await child).exitCode === 0;
    };

    const model = live ? 'live, on your key' : 'scripted. `--live` uses your own key';
    write(
      `${pc.bold('Pawl demo: doc hygiene')}\nPawl, Temporal and the Claude binary are real. The model is ${model}.`,
    );
    await pawl('check', '--scan-only');
    const report = (await pawl('check')) ? await readReport(repo) : null;
    if (report === null) throw new Error('The check wrote no report.');
    for (const { path, reason } of report.rejected) write(plain(`Rejected for ${path}: ${reason}`));

    const approvals = report.entries.flatMap(({ id, safety_tier }) =>
      safety_tier === 'confirm' ? ['--approve', id] : [],
    );
    await pawl('clean', '--dry-run', ...approvals);
    if (!(await pawl('clean', ...approvals))) throw new Error('The clean failed.');
    if (!(await pawl('check', '--scan-only'))) throw new Error('The docs still have a broken reference.');

    write(`\n${pc.green('✔')} The docs are cleaned, and a new scan finds no broken reference.`);
    if (json) printJson({ model: live ? 'live' : 'scripted', report });
    if (!keep) return;
    write(`\nThe repo is in ${repo}. Ctrl-C ends the demo, and removes it.`);
    const alive = setInterval(() => {}, 60_000);
    await whenAborted(interrupted).finally(() => clearInterval(alive));
  });
}
