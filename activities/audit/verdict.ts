import type { IssuePolicy } from '../../workflows/issue/facts.ts';
import { ISSUE_LIFECYCLE } from '../../workflows/issue/lifecycle.ts';
import { hasRole, rulesFor } from '../../workflows/issue/rules.ts';
import { goesForward } from '../../workflows/lifecycle/lifecycle.ts';
import type { Fields } from '../../workflows/lifecycle/predicate.ts';
import { judgeMove } from '../../workflows/lifecycle/progress.ts';
import type { Stay } from './stays.ts';

export type AuditPolicy = Pick<IssuePolicy, 'rules' | 'engineeringReview'>;

export interface Verdict {
  verdict: 'progress' | 'motion';
  /** Why it is motion. */
  reason: string | null;
  /** The role that the move needed, if its maker is known to lack it. */
  neededRole: string | null;
}

/**
 * Judges the move between two stays. A team's evidence rules are left out: Pawl's moves passed those of their day,
 * and nobody collected them at a person's.
 */
export function judgeStep(before: Stay, stay: Stay, next: Stay | undefined, policy: AuditPolicy): Verdict {
  // Pawl takes up a request for a revision from wherever it is made, so it is nobody's fault.
  if (stay.status === 'needsRevision' && goesForward(ISSUE_LIFECYCLE, 'needsRevision', before.status))
    return {
      verdict: 'motion',
      reason: 'it goes back for a revision',
      neededRole: lackedRole(before, stay, policy),
    };
  const move = { from: before.status, to: stay.status, role: stay.logged ? 'pawl' : 'person' };
  const { motion, expectedRoles } = judgeMove(ISSUE_LIFECYCLE, move, fieldsAt(stay, next, policy));
  const isPawls = expectedRoles?.includes('pawl') === true;
  const reason =
    isPawls && goesForward(ISSUE_LIFECYCLE, move.from, move.to)
      ? "Pawl's log has no evidence for it"
      : motion;
  return {
    verdict: reason === null ? 'progress' : 'motion',
    reason,
    neededRole: expectedRoles?.join(' or ') ?? (motion ? null : lackedRole(before, stay, policy)),
  };
}

/** A person's move has no evidence of its own, but Pawl's move that acted on it has. */
function fieldsAt({ logged }: Stay, next: Stay | undefined, policy: AuditPolicy): Fields {
  return (
    logged?.evidence ?? { ...next?.logged?.evidence, engineering_review_waived: !policy.engineeringReview }
  );
}

function lackedRole(before: Stay, { logged, actor, status }: Stay, { rules }: AuditPolicy): string | null {
  if (logged || !actor) return null;
  const lacked = rulesFor(rules, before.status, status).find(({ role }) => role && !hasRole(actor, role));
  return lacked?.role?.name ?? (actor.app && status === 'readyToMerge' ? 'person' : null);
}
