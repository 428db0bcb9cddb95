import { evidenceFor, failingParts, unmetParts } from '../lifecycle/evaluate.ts';
import { goesForward } from '../lifecycle/lifecycle.ts';
import { conjunction, type Fields, fieldsOf, type Predicate } from '../lifecycle/predicate.ts';
import type { Actor } from './facts.ts';
import { ISSUE_LIFECYCLE } from './lifecycle.ts';
import { hasRole, type Rule, rulesFor } from './rules.ts';
import type { Claimed } from './situation.ts';
import { isActive, isEntry, isRevision, type Status } from './status.ts';

/** What a team's rules ask before one of Pawl's moves. */
export interface Demands {
  evidence: Predicate;
  /** People's moves that needed a role, and that nobody with the role is known to have made. */
  roles: { role: string; to: Status }[];
}

export interface Shortfall {
  unmet: string[];
  roles: Demands['roles'];
  /** A machine may supply what is missing, and nothing is sure to tell Pawl when. */
  polls: boolean;
}

export type RulesVerdict = { evidence: Fields } | { shortfall: Shortfall };

/**
 * The statuses whose rules a move stands on, where they are not just its own: those of the people's moves that it
 * acts on, and those that a drag could have jumped.
 */
const STANDS_ON: Partial<Record<Status, Status[]>> = {
  readyForPlanning: ['readyForBuild'],
  planning: ['readyForPlanning', 'planning'],
  building: ['readyForBuild', 'building'],
  pmReview: ['prOpen', 'pmReview'],
  revising: ['needsRevision', 'revising'],
  needsRevision: [],
  engineeringReview: [],
  merging: ['engineeringReview', 'readyToMerge', 'merging'],
};

const FROM_MACHINES = ['preview_url', 'checks_passed'];

export function demandsOn(situation: Claimed, to: Status): Demands {
  const { issue } = situation;
  const statuses = returnsToReview(situation, to) ? [] : (STANDS_ON[to] ?? [to]);
  const applying = statuses.flatMap((status) => {
    // No rule holds Pawl's step back, so none holds the revision that it was for.
    if (status === 'needsRevision' && isOwnRevision(situation)) return [];
    // Pawl's own move, which is yet to be made, needs no role.
    const { from, movers } =
      status === to && issue.status !== to
        ? { from: issue.status, movers: null }
        : arrivalIn(situation, status);
    return rulesFor(issue.policy.rules, from, status).map((rule) => ({ rule, movers }));
  });
  return {
    evidence: conjunction(applying.map(({ rule }) => rule.evidence)),
    roles: applying.flatMap(({ rule, movers }) => lackingRole(rule, movers)),
  };
}

export function judgeDemands({ evidence, roles }: Demands, fields: Fields): RulesVerdict {
  const unmet = unmetParts(evidence, fields);
  if (unmet.length === 0 && roles.length === 0) return { evidence: evidenceFor(evidence, fields) };
  const onMachine = (part: Predicate): boolean => fieldsOf(part).some((name) => FROM_MACHINES.includes(name));
  // While a person has to act in any case, their act is what wakes the workflow.
  const polls = roles.length === 0 && failingParts(evidence, fields).every(onMachine);
  return { shortfall: { unmet, roles, polls } };
}

/** Where the issue last came into a status from, and who brought it. `movers` is null if Pawl did. */
function arrivalIn(
  { issue, record, trail }: Claimed,
  status: Status,
): { from: Status | null; movers: Actor[] | null } {
  const index = trail.findLastIndex((entry) => entry.status === status);
  const asksRevision = status === 'needsRevision';
  const wasLeft = trail
    .slice(index + 1)
    .some((entry) => (asksRevision ? !isRevision(entry.status) : isEntry(status) && !isActive(entry.status)));
  if (index < 0 || wasLeft) return { from: null, movers: [] };
  // A revision is asked for by a step back, and each one is asked for anew.
  const origin = trail
    .slice(0, index)
    .findLast((entry) =>
      asksRevision ? entry.status !== status : goesForward(ISSUE_LIFECYCLE, entry.status, status),
    );
  const isOwn =
    isEntry(status) && record.moves.some((move) => move.to === status && move.attempt === record.attempt);
  const movers = [...issue.movers, ...trail].flatMap((entry) =>
    entry.status === status && entry.at > (origin?.at ?? '') ? (entry.askedBy ?? entry.actor ?? []) : [],
  );
  // An issue may be filed straight into a ready status.
  return { from: origin?.status ?? (isEntry(status) ? 'other' : null), movers: isOwn ? null : movers };
}

/** The commit met the rules when it was handed over, so undoing a move that approved nothing is only a step back. */
function returnsToReview({ issue, record, pullRequest }: Claimed, to: Status): boolean {
  const isHandedOver = pullRequest !== null && record.handoffs.at(-1)?.sha === pullRequest.head;
  return to === 'pmReview' && isHandedOver && goesForward(ISSUE_LIFECYCLE, to, issue.status);
}

function isOwnRevision({ issue, record }: Claimed): boolean {
  const hasBegun = issue.status === 'revising' && record.moves.at(-1)?.to === 'revising';
  const call = record.moves.at(hasBegun ? -2 : -1);
  return call?.to === 'needsRevision' && call.attempt === record.attempt;
}

function lackingRole({ role, to }: Rule, movers: Actor[] | null): Demands['roles'] {
  if (role === null || movers === null || movers.some((actor) => hasRole(actor, role))) return [];
  return [{ role: role.name, to }];
}
