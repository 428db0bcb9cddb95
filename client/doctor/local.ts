import { tmpdir } from 'node:os';
import { createIsolation } from '../../activities/process/isolation.ts';
import type { Config } from '../../config/load.ts';
import { counted } from '../output.ts';
import { askGit, isPrivate, isTracked, isUnignored } from '../setup/exposure.ts';
import { fail, failureOf, type Finding, ok, run, type Verdict, warn } from './finding.ts';

export function checkMachine(config: Config): Promise<Finding[]> {
  return Promise.all([
    run('config', null, () => completeness(config)),
    run('secrets', null, () => secrets(config)),
    run('webhooks', null, () => webhooks(config)),
    run('git', null, () => git(config)),
    run('isolation', null, () => isolation(config)),
  ]);
}

function completeness({ file, linear, repos }: Config): Verdict {
  const lacking = [linear.teams.length === 0 && 'team', repos.length === 0 && 'repo'].filter(Boolean);
  if (lacking.length > 0) return fail(`${file} names no ${lacking.join(' and no ')}.`, 'Run `pawl init`.');
  return ok(`${counted(linear.teams.length, 'team')} and ${counted(repos.length, 'repo')} in ${file}.`);
}

async function secrets({ envFile, env, dotenv }: Config): Promise<Verdict> {
  if (Object.keys(dotenv).length === 0) return ok('There are none in a .env.');
  if (await isTracked(envFile, env))
    return fail(
      `git tracks ${envFile}.`,
      'Run `git rm --cached .env`, and replace each key that was committed.',
    );
  if (await isUnignored(envFile, env))
    return warn(`git does not ignore ${envFile}.`, 'Add .env to .gitignore.');
  if (!(await isPrivate(envFile)))
    return warn(`Other users may read ${envFile}.`, `Run \`chmod 600 ${envFile}\`.`);
  return ok('.env is yours alone, and not in git.');
}

function webhooks({ env }: Config): Verdict {
  const has = (name: string): boolean => Boolean(env[name]?.trim());
  const lacking = ['LINEAR_WEBHOOK_SECRET', 'GITHUB_WEBHOOK_SECRET'].filter((name) => !has(name));
  if (has('LINEAR_CLIENT_ID') && !has('LINEAR_WEBHOOK_SECRET'))
    return warn(
      'Pawl is a Linear app with no webhook. By polling, it can miss the 10 s in which Linear wants an answer to a delegation.',
      'Run `pawl init --webhook-url URL`, which prints the steps.',
    );
  if (lacking.length > 0) return ok(`Without ${lacking.join(' and ')}, Pawl polls.`);
  return ok('Both secrets are set. Whether deliveries arrive is not tried.');
}

async function git({ env }: Config): Promise<Verdict> {
  const [version, major, minor] =
    /(\d+)\.(\d+)\S*/.exec((await askGit(tmpdir(), env, '--version')) ?? '') ?? [];
  const fix = 'Install git 2.38 or later.';
  if (version === undefined) return fail('git is not on PATH.', fix);
  return Number(major) * 1000 + Number(minor) < 2038
    ? fail(`git ${version} is too old.`, fix)
    : ok(`git ${version}.`);
}

async function isolation({ agent, envFile, dataDir, env }: Config): Promise<Verdict> {
  const exposed = 'Agents and commands can read and write all that you can, .env included.';
  if (agent.isolation === 'off') return warn(`It is off. ${exposed}`, 'Set agent.isolation to auto.');
  return createIsolation({ mode: agent.isolation, hidden: [envFile, dataDir], env }).then(
    ({ kind }) => ok(`${kind === 'seatbelt' ? 'Seatbelt' : kind} confines agents and commands.`),
    failureOf,
  );
}
