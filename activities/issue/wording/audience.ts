import type { KnownStatus } from '../../../workflows/issue/status.ts';

/** What a comment's wording depends on besides its facts. */
export interface Audience {
  /** A status as the team names it, in bold. */
  name: (status: KnownStatus) => string;
  /** The simple board, where people ask with comments and not with moves. */
  isSimple: boolean;
  engineeringReview: boolean;
  githubApproval: boolean;
}

/** How a person asks for a phase on the team's board. It fits after "then", or after "To go on,". */
export function askFor({ isSimple, name }: Audience, status: KnownStatus): string {
  if (!isSimple) return `move the issue to ${name(status)}`;
  // A reply would pay the Builder for a turn.
  if (status === 'pmReview') return `move the issue to ${name('readyForBuild')}`;
  return status === 'readyToMerge' ? 'write `@pawl merge`' : 'reply to this comment';
}

export function howToApprovePlan({ isSimple, name }: Audience): string {
  return isSimple ? 'write `@pawl build`' : `move the issue to ${name('readyForBuild')}`;
}

export function howToApprove({ isSimple, name, engineeringReview, githubApproval }: Audience): string {
  if (engineeringReview && githubApproval)
    return `To approve, move the issue to ${name('engineeringReview')}, and then approve it on GitHub or move it to ${name('readyToMerge')}.`;
  const route = engineeringReview ? `${name('engineeringReview')} and then to ` : '';
  const here = isSimple ? 'write `@pawl merge`' : `move the issue to ${route}${name('readyToMerge')}`;
  return `To approve, ${githubApproval ? 'approve it on GitHub or ' : ''}${here}.`;
}
