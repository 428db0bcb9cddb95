import {
  MAX_CONFLICTS,
  type RepairFlaw,
  type RepairJob,
  type RepairStep,
  type Resolution,
} from '../../merge-queue/repair.ts';
import { isHostGone } from '../../shared/host.ts';
import type { CommandsResult } from '../../shared/validation.ts';
import { NeedsPerson, Restrained } from '../interruptions.ts';
import type { Issue } from '../issue.ts';
import { type Step, waitFor } from '../merge-gate.ts';
import { repairAt, type RepairCommit } from '../record.ts';
import { approvedHead } from './approved.ts';
import { type Account, askBuilder } from './builder.ts';
import { findRedBase } from './red-base.ts';

const KEPT_STEPS = 8;
const KEPT_REPAIRS = 5;
const URGENT = { urgent: true };

interface Work {
  summary: string;
  resolution: Resolution;
  /** A cloud Builder pushes its commit itself. */
  isPushed: boolean;
  validation: CommandsResult;
}

/** Git merges the base in. Only the conflicts that it leaves go to the Builder. */
export async function bringInBase(issue: Issue, head: string): Promise<Step> {
  noteStep(issue, 'repair_start', head, 'the branch is behind its base');
  const summary = noteStep(issue, 'repair_deterministic', head, 'git brings the base in');
  const merged = await issue.atSite('quick', summary, (host) => host.mergeBase({ site: issue.site, head }));
  if (merged !== null && 'conflicts' in merged) {
    if (merged.conflicts.length > MAX_CONFLICTS) throw new NeedsPerson({ reason: 'merge_conflict' });
    return repairWithBuilder(issue, { head, ...merged });
  }
  if (merged === null || merged.commit === head) return waitFor("GitHub to show the branch's state");
  await issue.confirm();
  const owesValidation = repairAt(issue.record, head)?.owesValidation;
  return push(issue, head, { sha: merged.commit, owesValidation });
}

export function repairRed(issue: Issue, job: RepairJob): Promise<Step> {
  noteStep(issue, 'repair_start', job.head, 'the branch went red once the base came in');
  return repairWithBuilder(issue, job);
}

async function repairWithBuilder(issue: Issue, job: RepairJob): Promise<Step> {
  const { site } = issue;
  const hasTurnsLeft = (): boolean => issue.record.repair.turns < issue.facts.policy.repairAttempts;
  if (!hasTurnsLeft()) throw new NeedsPerson({ reason: 'repairs_spent', needs: needsOf(job) });
  await issue.atSite('quick', 'Prepare the repair', (host) => host.openRepair({ site, job }));

  let flaws: RepairFlaw[] = [];
  while (hasTurnsLeft()) {
    const work = await issue.attend(() => attempt(issue, job, flaws));
    if (work === null) return awaitNewHead(issue, job.head);
    const { isPushed, ...result } = work;
    const { commit } = work.resolution;
    ({ flaws } = work.resolution);
    if (!isPushed && approvedHead(issue).sha !== job.head) return null;
    const onBase = work.validation.failure && (await findRedBase(issue, job.base, []));
    // A cloud Builder's commit cannot be taken back. It passed git's checks, and lands only once it is green.
    if (onBase && !isPushed) return onBase;
    if (!onBase && flaws.length > 0) {
      if (isPushed) throw new NeedsPerson({ reason: 'repair_failed', flaws, pushed: commit });
      continue;
    }

    // Before the push, so that no repair can merge that nobody was told of.
    await issue.atSite('quick', 'Comment: repair', (host) =>
      host.ensureRepairComment({ site, job, ...result }),
    );
    if (!onBase) issue.note({ validated: { sha: commit, at: Date.now() } });
    return push(issue, job.head, { sha: commit, owesValidation: Boolean(onBase) });
  }
  throw new NeedsPerson({ reason: 'repair_failed', flaws });
}

/**
 * One turn of the Builder, and then Pawl's own checks: git's first, as they are cheap. Null if the branch has new
 * commits that may be someone else's.
 */
async function attempt(issue: Issue, job: RepairJob, flaws: RepairFlaw[]): Promise<Work | null> {
  const { site, record } = issue;
  const { summary, turnKey } = await askForRepair(
    issue,
    issue.key('repair', record.repair.turns),
    job,
    flaws,
  );
  const { provider } = issue.record.builder;
  const sealed = await issue.atSite('quick', 'Check the repair', (host) =>
    host.sealRepair({ site, job, turnKey, provider }),
  );
  if (sealed === null) return null;
  const { isPushed, ...resolution } = sealed;
  const work = { summary, isPushed, resolution, validation: { commands: [], failure: null } };
  if (resolution.flaws.length > 0) return work;

  // On a clean checkout: in the Builder's workspace an ignored file could make it pass.
  const request = { site, commit: resolution.commit };
  const { validation } = await issue.atSite(
    'commands',
    'Validate the repair',
    (host) => host.validateCommit(request),
    URGENT,
  );
  const { failure } = validation;
  return {
    ...work,
    validation,
    resolution: { ...resolution, flaws: failure ? [{ kind: 'command_failed', failure }] : [] },
  };
}

async function askForRepair(
  issue: Issue,
  key: string,
  job: RepairJob,
  flaws: RepairFlaw[],
): Promise<Account> {
  const what =
    'conflicts' in job ? 'the Builder resolves the conflicts' : 'the Builder makes the two changes fit';
  const summary = noteStep(issue, 'repair_agent_start', job.head, what);
  const { repair } = issue.record;
  issue.note({ repair: { ...repair, turns: repair.turns + 1 } });
  // The cap must hold even if Temporal's database is lost.
  await issue.save();
  try {
    return await askBuilder(issue, { key, summary, task: { kind: 'repair', job, flaws }, ...URGENT });
  } catch (error) {
    // A turn that never began, or went down with its host, does not count.
    if (error instanceof Restrained || isHostGone(error)) issue.note({ repair });
    const blocker = error instanceof NeedsPerson ? error.blocker : null;
    if (blocker?.reason === 'agent_asks')
      throw new NeedsPerson({ reason: 'repair_needs_judgment', detail: blocker.detail });
    throw blocker?.reason === 'agent_timed_out' ? new NeedsPerson({ reason: 'repair_timed_out' }) : error;
  }
}

/** The record names the commit before the branch does, so that no crash can make it pass for a stranger's push. */
async function push(
  issue: Issue,
  head: string,
  { sha: commit, owesValidation }: Omit<RepairCommit, 'at'>,
): Promise<null> {
  const made = { sha: commit, at: Date.now(), ...(owesValidation && { owesValidation }) };
  const handoffs = issue.record.handoffs.map((handoff, index, all) => {
    if (index < all.length - 1) return handoff;
    const earlier = handoff.repairs ?? [];
    const kept = earlier.filter(({ sha }, at) => sha === head || at > earlier.length - KEPT_REPAIRS);
    return { ...handoff, repairs: [...kept, made] };
  });
  issue.note({ handoffs });
  await issue.save();
  const result = await issue.atSite('quick', 'Push the repair', (host) =>
    host.ensurePushed({ site: issue.site, commit }),
  );
  if (result.outcome === 'holds_secret')
    throw new NeedsPerson({
      reason: 'repair_failed',
      flaws: [{ kind: 'holds_secret', secret: result.secret }],
    });
  if (result.outcome === 'pushed') noteStep(issue, 'repair_complete', commit, `pushed ${commit.slice(0, 7)}`);
  return awaitNewHead(issue, head);
}

/** A pull request follows its branch after a moment. Until then it shows the faults that were just mended. */
async function awaitNewHead(issue: Issue, old: string): Promise<null> {
  const { observer } = issue;
  for (await observer.lookAtPullRequest(); approvedHead(issue).sha === old; await issue.confirm())
    await observer.awaitChecks(issue.facts.policy.waits.checksPoll);
  return null;
}

/** Puts a step in the record and in the Web UI, and returns its description. */
function noteStep(issue: Issue, step: RepairStep, sha: string, what: string): string {
  const { repair } = issue.record;
  const steps = [...repair.steps, { step, sha, at: Date.now() }].slice(-KEPT_STEPS);
  issue.note({ repair: { ...repair, steps } });
  issue.show(`${step}: ${what}.`);
  return `${step}: ${what}`;
}

function needsOf(job: RepairJob): string[] {
  if ('conflicts' in job) return job.conflicts;
  return 'checks' in job.red ? job.red.checks : [job.red.failure.command];
}
