import { join } from 'node:path';
import type { GitHubApi } from '../../activities/github/api.ts';
import { readTip } from '../../activities/github/commits.ts';
import { createRepoSources } from '../../activities/github/repo-source.ts';
import { type Host, openHost } from '../../activities/host.ts';
import { withLock } from '../../activities/process/lock.ts';
import type { Redactor } from '../../activities/secrets/redactor.ts';
import { repoCommands } from '../../activities/validation/repo-commands.ts';
import type { Config } from '../../config/load.ts';
import type { RepoSettings } from '../../config/schema.ts';
import type { CommandsResult } from '../../workflows/shared/validation.ts';
import { fail, failureOf, type Finding, ok, skipped, type Verdict, warn } from './finding.ts';

interface Trial {
  config: Config;
  github: GitHubApi;
  redactor: Redactor;
  signal: AbortSignal;
}

/** Runs `setup` and `validate` in a fresh checkout of the base branch, with a build's isolation and environment. */
export async function tryCommands(trial: Trial, settings: RepoSettings): Promise<Finding[]> {
  const { config, redactor, signal } = trial;
  const verdicts = await withLock(join(config.dataDir, 'locks'), 'doctor', signal, async () =>
    inCheckout(trial, await openHost(config, redactor), settings),
  ).catch((error: unknown) => ({ setup: failureOf(error), validate: skipped('It needs a checkout.') }));
  return (['setup', 'validate'] as const).map((check) => ({
    check,
    subject: settings.repo,
    ...verdicts[check],
  }));
}

async function inCheckout(
  { config, github, signal }: Trial,
  { commands }: Host,
  settings: RepoSettings,
): Promise<{ setup: Verdict; validate: Verdict }> {
  const { repo, baseBranch } = settings;
  const id = `doctor ${repo}`;
  const commit = await readTip(github, repo, baseBranch);
  if (commit === null) throw new Error(`${baseBranch} is gone.`);
  const run = { id, key: id, owner: null, commit, source: await createRepoSources(github)(repo, baseBranch) };
  const ran = await commands.cleanRun({ ...run, ...repoCommands(settings, config.waits.command) }, signal);
  const setup = judge(
    ran.setup,
    'It gets only the variables that `env` and `setupEnv` name. Under isolation it has placeholders for the secrets of `setupEnv`, and writes only the checkout and `caches`.',
  );
  if (setup.result === 'fail') return { setup, validate: skipped('It needs `setup`.') };
  const validate = judge(
    ran,
    'It gets only the variables that `env` names, and under isolation has no network without `validateNetwork`.',
  );
  return { setup, validate };
}

function judge({ commands, failure }: CommandsResult, surroundings: string): Verdict {
  if (failure !== null) {
    const { command, outcome, excerpt } = failure;
    const failed = (what: string, fix: string): Verdict =>
      fail(`\`${command}\` ${what}.\n${excerpt}`.trim(), fix);
    if (outcome === 'missing')
      return failed('needs a program that is not installed', 'Install it on this machine, or in `setup`.');
    if (outcome === 'timed_out')
      return failed('ran past waits.command', 'Raise that, or see that the command ends by itself.');
    return failed('fails', `Fix the base branch or the command. ${surroundings}`);
  }
  if (commands.length === 0) return skipped('The repo has no such command.');
  const flaky = commands.find(({ outcome }) => outcome === 'flaky');
  if (flaky)
    return warn(
      `\`${flaky.command}\` failed, and then passed.`,
      'Fix the flaky test, or it will cost the agent tries.',
    );
  return ok(
    commands
      .map(({ command, durationMs }) => `\`${command}\` passed in ${(durationMs / 1000).toFixed(1)} s.`)
      .join(' '),
  );
}
