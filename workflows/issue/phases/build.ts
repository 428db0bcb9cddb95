import type { CommandsResult } from '../../shared/validation.ts';
import type { Changes } from '../../shared/workspace.ts';
import type { Delivery } from '../activities.ts';
import type { Fault } from '../blocker.ts';
import { NeedsPerson, Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { askBuilder, type Briefing } from './builder.ts';
import { prepareWorkspace } from './workspace.ts';

export async function build(issue: Issue): Promise<void> {
  await issue.moveTo('building');
  let delivery = await issue.attend(async () => buildUntilValid(issue, await getReady(issue)));
  for (let fault = await push(issue, delivery); fault !== null; fault = await push(issue, delivery)) {
    const briefing = await sendBack(issue, fault);
    delivery = await issue.attend(() => buildUntilValid(issue, briefing));
  }
  await openPullRequest(issue, delivery);
  await issue.moveTo('prOpen');
}

async function getReady(issue: Issue): Promise<Briefing> {
  const hasWork = (await prepareWorkspace(issue)).fileCount > 0;
  const fault = await setUp(issue, 'before');
  // On an untouched base no agent is paid to find out why; on kept work the fault may be the Builder's own.
  if (fault && !hasWork) throw new NeedsPerson(fault);
  return { fault, hasWork };
}

async function buildUntilValid(issue: Issue, first: Briefing): Promise<Delivery> {
  const baseRuns = new Map<string, CommandsResult>();
  for (let briefing = first; ;) {
    const summary = await askBuilder(issue, briefing);
    const changes = await issue.atSite('quick', 'Commit', (host) => host.commitWork({ site: issue.site }));
    const checked = await check(issue, changes);
    if (!('reason' in checked)) return { summary, changes, validation: checked };
    await ruleOutBase(issue, checked, changes.base, baseRuns);
    briefing = await sendBack(issue, checked);
  }
}

async function check(issue: Issue, changes: Changes): Promise<CommandsResult | Fault> {
  if (changes.fileCount === 0) return { reason: 'no_changes' };
  const fault = await setUp(issue, 'after');
  if (fault) return fault;
  const key = issue.key('validate', issue.record.fixes);
  const result = await issue.atSite('commands', 'Validate', (host) =>
    host.runValidation({ site: issue.site, key }),
  );
  return result.failure ? { reason: 'validation_failed', failure: result.failure, outputKey: key } : result;
}

/** It does nothing unless the workspace is new, a manifest changed, or the last run did not finish. */
async function setUp(issue: Issue, when: 'before' | 'after'): Promise<Fault | null> {
  const key = issue.key('setup', issue.record.fixes, when);
  const { failure } = await issue.atSite('commands', 'Set up', (host) =>
    host.runSetup({ site: issue.site, key }),
  );
  return failure && { reason: 'setup_failed', failure, outputKey: key };
}

/** A failure that the base has too is not the Builder's, and more tries would only cost money. */
async function ruleOutBase(
  issue: Issue,
  fault: Fault,
  commit: string,
  runs: Map<string, CommandsResult>,
): Promise<void> {
  if (!('failure' in fault)) return;
  const request = { site: issue.site, commit };
  const run =
    runs.get(commit) ??
    (await issue.atSite('commands', 'Validate the base', (host) => host.validateCommit(request))).validation;
  runs.set(commit, run);
  if (run.failure?.command === fault.failure.command && run.failure.signature === fault.failure.signature) {
    throw new NeedsPerson({ reason: 'base_fails', commit, failure: run.failure });
  }
}

async function sendBack(issue: Issue, fault: Fault): Promise<Briefing> {
  const { fixes } = issue.record;
  if (fixes >= issue.facts.policy.fixAttempts) throw new NeedsPerson(fault);
  issue.note({ fixes: fixes + 1 });
  // The cap must hold even if Temporal's database is lost.
  await issue.save();
  return { fault, hasWork: fault.reason !== 'no_changes' };
}

async function push(issue: Issue, { changes }: Delivery): Promise<Fault | null> {
  const request = { site: issue.site, commit: changes.head };
  const result = await issue.atSite('quick', 'Push', (host) => host.ensurePushed(request));
  // Someone pushed meanwhile. The next round takes their commits in and validates again; the turn is not repeated.
  if (result.outcome === 'remote_ahead') throw new Overtaken();
  if (result.outcome === 'holds_secret')
    return { reason: 'secret_in_diff', secret: result.secret, path: result.path };
  issue.note({ validated: { sha: changes.head, at: Date.now() } });
  return null;
}

async function openPullRequest(issue: Issue, delivery: Delivery): Promise<void> {
  const pullRequest = await issue
    .services('Open the pull request')
    .ensurePullRequest({ site: issue.site, delivery });
  issue.note({ pullRequest: { number: pullRequest.number, url: pullRequest.url }, keptCommit: null });
  issue.observer.pullRequest = pullRequest;
  issue.observer.memory.delivery = delivery;
  if (pullRequest.state !== 'open') throw new Overtaken();
}
