import { execa } from 'execa';

/** The help text of the dev server, or null if this program is not a Temporal CLI that runs here. */
export async function devServerHelp(program: string): Promise<string | null> {
  const { failed, stdout } = await execa(program, ['server', 'start-dev', '--help'], {
    env: { PATH: process.env['PATH'] },
    extendEnv: false,
    stdin: 'ignore',
    timeout: 60_000,
    reject: false,
  });
  return !failed && stdout.includes('--db-filename') ? stdout : null;
}
