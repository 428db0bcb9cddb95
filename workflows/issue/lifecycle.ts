import type { Lifecycle, Transition } from '../lifecycle/lifecycle.ts';
import { all, ALWAYS, any, compare, flag, not, type Predicate } from '../lifecycle/predicate.ts';
import { isActive, KNOWN_STATUSES, type Status } from './status.ts';

/** Each costs a call to GitHub, so it is read only when a team's rule names it. */
export const GITHUB_FIELDS = [
  'changed_lines',
  'changed_files',
  'github_approvals',
  'changes_requested',
  'checks_passed',
  'preview_url',
] as const;

export const PRIORITIES = ['none', 'urgent', 'high', 'medium', 'low'];

const present = (field: string): Predicate => compare(field, '!=', null);
const isHead = (field: string): Predicate => all(present(field), compare(field, '=', { field: 'pr_head' }));

const unblocked = compare('open_blockers', '=', 0);
const planned = any(not(flag('requires_plan')), present('plan_comment'));
const unapproved = compare('approved_sha', '=', null);
const reported = all(present('merge_commit'), present('closing_comment'));
const active = KNOWN_STATUSES.filter(isActive);

function moves(role: 'pawl' | 'person', from: Status[], to: Status, evidence = ALWAYS): Transition<Status>[] {
  return from.map((state) => ({ from: state, to, role, evidence }));
}

/** Every move that counts. `decide/move.ts` says what each field is. */
export const ISSUE_LIFECYCLE: Lifecycle<Status> = {
  states: [
    { name: 'other', order: 0 },
    { name: 'blocked', order: 10 },
    { name: 'readyForPlanning', order: 20 },
    { name: 'planning', order: 30 },
    { name: 'readyForBuild', order: 40 },
    { name: 'building', order: 50 },
    { name: 'prOpen', order: 60 },
    { name: 'needsRevision', order: 63 },
    { name: 'revising', order: 66 },
    { name: 'pmReview', order: 70 },
    { name: 'engineeringReview', order: 80 },
    { name: 'readyToMerge', order: 90 },
    { name: 'merging', order: 100 },
    { name: 'mergedToDev', order: 110 },
    { name: 'merged', order: 120 },
  ],
  transitions: [
    ...moves('person', ['other', 'blocked'], 'readyForPlanning'),
    ...moves('pawl', ['readyForPlanning'], 'planning', unblocked),
    ...moves('pawl', ['planning'], 'readyForBuild', any(present('plan_comment'), flag('has_children'))),
    ...moves('person', ['other', 'blocked', 'planning'], 'readyForBuild'),
    ...moves('pawl', ['readyForBuild', 'building'], 'readyForPlanning', not(planned)),
    ...moves('pawl', ['readyForBuild'], 'building', all(unblocked, planned)),
    ...moves(
      'pawl',
      ['building'],
      'prOpen',
      all(compare('pr_state', '=', 'open'), compare('pr_commits', '>', 0)),
    ),
    ...moves('pawl', ['prOpen', 'revising'], 'pmReview', all(isHead('handoff_sha'), isHead('validated_sha'))),
    ...moves('person', ['blocked', 'pmReview', 'engineeringReview'], 'needsRevision'),
    ...moves(
      'pawl',
      ['pmReview', 'engineeringReview', 'readyToMerge', 'merging'],
      'needsRevision',
      present('revision_cause'),
    ),
    ...moves('pawl', ['needsRevision'], 'revising', compare('feedback_points', '>', 0)),
    ...moves('person', ['pmReview'], 'engineeringReview'),
    ...moves('person', ['engineeringReview'], 'readyToMerge'),
    ...moves('person', ['pmReview'], 'readyToMerge', flag('engineering_review_waived')),
    ...moves('person', ['blocked'], 'readyToMerge', isHead('approved_sha')),
    ...moves('pawl', ['engineeringReview', 'readyToMerge', 'merging'], 'pmReview', unapproved),
    ...moves('pawl', ['readyToMerge', 'merging'], 'engineeringReview', unapproved),
    ...moves('pawl', ['readyToMerge'], 'merging', isHead('approved_sha')),
    ...moves('pawl', active, 'mergedToDev', reported),
    ...moves(
      'pawl',
      ['building'],
      'merged',
      any(reported, all(present('children_ended'), present('closing_comment'))),
    ),
    ...moves(
      'pawl',
      active.filter((status) => status !== 'building'),
      'merged',
      reported,
    ),
    ...moves(
      'pawl',
      ['mergedToDev'],
      'merged',
      all(present('production_commit'), present('closing_comment')),
    ),
    ...moves('pawl', active, 'blocked', present('blocked_comment')),
  ],
};
