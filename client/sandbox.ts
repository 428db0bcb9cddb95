import { InputError } from '../config/input-error.ts';
import { SandboxStartError, startSandbox } from '../sandbox/index.ts';
import { interruption, whenAborted } from './interruption.ts';
import { print, printJson, progress } from './output.ts';

export async function sandbox(options: {
  dir: string;
  sameAccount?: boolean;
  apps?: boolean;
  json?: boolean;
}): Promise<void> {
  const signal = interruption();
  const running = await startSandbox({
    dir: options.dir,
    sameAccount: options.sameAccount,
    apps: options.apps,
  }).catch((error: unknown) => {
    throw error instanceof SandboxStartError ? new InputError(error.message) : error;
  });
  const { info, configPath } = running;
  if (options.json) printJson(info);
  else print(`Linear:  ${info.linear.url}\nGitHub:  ${info.github.url}\nControl: ${info.controlUrl}`);
  progress(`The sandbox is up. In another terminal, run: pawl up --config ${configPath}\nCtrl-C stops it.`);
  await whenAborted(signal);
  await running.close();
}
