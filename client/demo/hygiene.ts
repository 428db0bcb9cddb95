import { join } from 'node:path';
import { execa } from 'execa';
import pc from 'picocolors';
import { readReport } from '../../activities/hygiene/report/store.ts';
import { plain } from '../output.ts';
import { PAWL_BIN } from './pawl-process.ts';
import { type DemoOptions, onStage, writeFiles } from './stage.ts';
import { STALE_REPO, staleDocsScript } from './stale-docs.ts';

export async function demo(options: DemoOptions): Promise<void> {
  const { live } = options;
  await onStage(staleDocsScript, options, async ({ dir, env, interrupted, write }) => {
    const repo = join(dir, 'shop');
    await writeFiles(repo, STALE_REPO);
    /** Runs the real command, and says whether it exited with 0. */
    const pawl = async (...args: string[]): Promise<boolean> => {
      write(`\n${pc.bold(`$ pawl hygiene ${args.join(' ')}`)}`);
      const how = { cwd: repo, env, extendEnv: false, cancelSignal: interrupted, reject: false } as const;
      const child = execa(process.execPath, [PAWL_BIN, 'hygiene', ...args], {
        ...how,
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
    return { result: { report }, kept: `The repo is in ${repo}.` };
  });
}
