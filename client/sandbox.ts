import { InputError } from '../config/input-error.ts';
import { SandboxStartError, startSandbox } from '../sandbox/index.ts';
import { interruption, whenAborted } from './interruption.ts';
import { print, printJson, progress } from './output.ts';

export interface SandboxFlags {
  dir: string;
  sameAccount?: boolean;
  apps?: boolean;
  stock?: boolean;
  inReview?: boolean;
  json?: boolean;
}

export async function sandbox({ json, ...options }: SandboxFlags): Promise<void> {
  const signal = interruption();
  const running = await startSandbox(options).catch((error: unknown) => {
    throw error instanceof SandboxStartError ? new InputError(error.message) : error;
  });
  const { info, configPath } = running;
  if (json) printJson(info);
  else print(`Linear:  ${info.linear.url}\nGitHub:  ${info.github.url}\nControl: ${info.controlUrl}`);
  const next = options.stock ? 'init' : 'up';
  progress(
    `The sandbox is up. In another terminal, run: pawl ${next} --config ${configPath}\nCtrl-C stops it.`,
  );
  await whenAborted(signal);
  await running.close();
}
