import { issueKeysIn } from '../issue-keys.ts';
import type { PullRequestEvent } from '../github/records.ts';
import { upsertAttachment } from './attachments.ts';
import { updateIssue } from './issues.ts';
import type { State } from './records.ts';
import { IN_REVIEW } from './seed.ts';
import type { Store } from './store.ts';

/** A closing magic word, and the list of keys after it. */
const CLOSED = /\b(clos|fix|resolv|complet|implement)(e|es|ed|ing|s)?:?(,?\s+(and )?[a-z][a-z\d]*-\d+)+/gi;

/** As in a new Linear team: an opened PR starts the issue, review activity moves it to In Review, and a merge completes it. */
export function automationRules(store: Store, teamId: string): { event: string; state: State }[] {
  if (!store.settings.gitIntegration) return [];
  const states = store.statesOf(teamId);
  return Object.entries({
    start: states.find(({ type }) => type === 'started'),
    review: states.find(({ name }) => name === IN_REVIEW.name),
    merge: states.find(({ type }) => type === 'completed'),
  }).flatMap(([event, state]) => (state ? [{ event, state }] : []));
}

export function followPullRequest(store: Store, { event, url, branch, title, body }: PullRequestEvent): void {
  if (!store.settings.gitIntegration) return;
  for (const key of issueKeysIn([branch, title, ...(body.match(CLOSED) ?? [])].join(' '))) {
    const issue = store.findIssue(key);
    if (!issue || new RegExp(`\\b(ignore|skip) ${key}\\b`, 'i').test(body)) continue;
    const metadata = { branch, status: event === 'merge' ? 'merged' : 'open' };
    upsertAttachment(store, 'github', { issueId: issue.id, url, title, metadata });
    const rule = automationRules(store, issue.teamId).find((each) => each.event === event);
    if (rule) updateIssue(store, 'github', issue, { stateId: rule.state.id });
  }
}
