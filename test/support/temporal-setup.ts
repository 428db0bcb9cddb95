import { spawnSync } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../../config/input-error.ts';
import { packageRoot } from '../../config/package-root.ts';
import { findTemporalCli } from '../../workers/temporal/find-cli.ts';

const LOADERS = ['/lib64/ld-linux-x86-64.so.2', '/lib/ld-linux-aarch64.so.1'];
const WRAPPER = join(packageRoot, 'node_modules', '.cache', 'pawl-tests', 'temporal');

/** Jest's global set-up: one search for the CLI, and one message in place of a failure in every suite. */
export default async function findCliOnce() {
  try {
    const cli = await findTemporalCli({ onProgress: console.error });
    process.env['PAWL_TEMPORAL_CLI'] = cli === WRAPPER ? cli : await quickToStart(cli);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    console.error(error.message);
    process.exit(1);
  }
}

/**
 * The same CLI, for less than half the CPU of a start. A server hashes the program that the system started, which
 * is hundreds of megabytes unless it is the system's loader. And Pawl asks for the help text twice before each start.
 */
async function quickToStart(cli: string) {
  const asking = ['server', 'start-dev', '--help'];
  const ask = (loader: string) => spawnSync(loader, [cli, ...asking], { env: {}, encoding: 'utf8' });
  const quoted = (text: string) => `'${text.replaceAll("'", String.raw`'\''`)}'`;
  for (const loader of LOADERS) {
    const { status, stdout } = ask(loader);
    if (status !== 0) continue;
    const script = [
      '#!/bin/sh',
      `if [ "$*" = '${asking.join(' ')}' ]; then printf %s ${quoted(stdout)}; exit; fi`,
      // Memory is plenty, and a second thread mostly waits for a core that another process has.
      `GOGC=400 GOMAXPROCS=1 exec ${loader} ${quoted(cli)} "$@"`,
    ];
    await mkdir(dirname(WRAPPER), { recursive: true });
    await writeFileAtomic(WRAPPER, `${script.join('\n')}\n`, { mode: 0o755, fsync: false });
    return WRAPPER;
  }
  return cli;
}
