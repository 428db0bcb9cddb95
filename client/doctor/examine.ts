import { connectGitHub } from '../../activities/github/api.ts';
import { connectLinear } from '../../activities/linear/api.ts';
import { requireWriteScope } from '../../activities/linear/probes.ts';
import { knownSecrets } from '../../activities/secrets/known-secrets.ts';
import { createRedactor, type Redactor } from '../../activities/secrets/redactor.ts';
import type { Config } from '../../config/load.ts';
import { parseKey } from '../issues/key.ts';
import { checkAgents } from './agent.ts';
import { tryCommands } from './commands.ts';
import { type Check, CHECKS, type Finding, ok, run, skipped } from './finding.ts';
import { checkRepo, githubKey, githubWrite } from './github.ts';
import { checkTeams, linearKey, projects } from './linear.ts';
import { openScratch, tryAssumptions } from './live.ts';
import { checkMachine } from './local.ts';
import { checkTemporal } from './temporal.ts';
import { githubEvents } from './webhook-events.ts';

export interface Depth {
  deep?: boolean;
  /** A scratch issue's key. */
  live?: string;
}

interface Examination extends Depth {
  config: Config;
  redactor: Redactor;
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

/** Without `deep` or `live` it only reads. */
export async function examine(
  config: Config,
  { deep, live }: Depth,
  { signal, onProgress }: Pick<Examination, 'signal' | 'onProgress'>,
): Promise<Finding[]> {
  const redactor = createRedactor(knownSecrets(config));
  const examination = {
    config,
    redactor,
    signal,
    onProgress,
    deep,
    live: live === undefined ? live : parseKey(live),
  };
  // First, so that a wrong issue is refused before any long command runs.
  const linear = await examineLinear(examination);
  const others = await Promise.all([
    checkMachine(config),
    checkTemporal(config),
    checkAgents(config),
    examineGitHub(examination),
  ]);
  return [...linear, ...others.flat()]
    .toSorted((a, b) => CHECKS.indexOf(a.check) - CHECKS.indexOf(b.check))
    .map((finding) => ({ ...finding, message: redactor.redact(finding.message) }));
}

async function examineLinear({ config, redactor, deep, live }: Examination): Promise<Finding[]> {
  const connect = once(() => connectLinear(config, redactor));
  const key = await run('linear_key', null, () => linearKey(connect()));
  if (key.result === 'fail')
    return [key, ...skipAll(['statuses', 'labels', 'projects', 'git_automations'], "Linear's key")];
  const api = connect();
  const scratch = live === undefined ? null : await openScratch(api, config, live);
  const findings = [
    key,
    ...(await checkTeams(api, config)),
    await run('projects', null, () => projects(api, config)),
  ];
  if (deep)
    findings.push(
      await run('linear_write', null, () => requireWriteScope(api).then(() => ok('The key may write.'))),
    );
  return [...findings, ...(scratch ? await tryAssumptions(api, scratch) : [])];
}

async function examineGitHub({
  config,
  redactor,
  deep,
  signal,
  onProgress,
}: Examination): Promise<Finding[]> {
  const connect = once(() => connectGitHub(config, redactor));
  const key = await run('github_key', null, () => githubKey(connect(), config));
  if (key.result === 'fail')
    return [
      key,
      ...skipAll(['github_rights', 'branches', 'merge_method', 'protection', 'tests'], "GitHub's key"),
    ];
  const github = connect();
  const findings = [key];
  for (const repo of config.repos) {
    const found = await checkRepo(github, repo);
    findings.push(...found, ...(await githubEvents(github, config, repo.repo)));
    if (!deep || signal.aborted) continue;
    if (!found.some(({ check, result }) => check === 'branches' && result === 'ok')) {
      findings.push(...skipAll(['setup', 'validate'], 'the branches', repo.repo));
      continue;
    }
    findings.push(await run('github_write', repo.repo, () => githubWrite(github, repo)));
    onProgress(`Running the commands of ${repo.repo}…`);
    findings.push(...(await tryCommands({ config, github, redactor, signal }, repo)));
  }
  return findings;
}

function skipAll(checks: Check[], needed: string, subject: string | null = null): Finding[] {
  return checks.map((check) => ({ check, subject, ...skipped(`It needs ${needed}.`) }));
}

/** A client is made inside its key's check, where a missing key is a finding, and is then used by the rest. */
function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}
