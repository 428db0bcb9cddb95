import type { Credentials } from '../credentials.ts';
import type { Team, User } from './records.ts';
import type { Store } from './store.ts';

export const GREY = '#95a2b3';

/** What Linear gives a new team. */
export const STOCK_STATUSES = [
  { name: 'Backlog', type: 'backlog' },
  { name: 'Todo', type: 'unstarted' },
  { name: 'In Progress', type: 'started' },
  { name: 'Done', type: 'completed' },
  { name: 'Canceled', type: 'canceled' },
  { name: 'Duplicate', type: 'duplicate' },
];

/** Many teams have it, and some do not. */
export const IN_REVIEW = { name: 'In Review', type: 'started' };

const STATUSES = {
  backlog: ['Backlog'],
  unstarted: ['Ready for Planning', 'Ready for Build'],
  started: [
    'Planning',
    'Plan Review',
    'Building',
    'PR Open',
    'PM Review',
    'Engineering Review',
    'Needs Revision',
    'Revising',
    'Ready to Merge',
    'Merging',
    'Merged to Dev',
    'Blocked',
  ],
  completed: ['Merged / Deployed'],
  canceled: ['Canceled'],
  duplicate: ['Duplicate'],
};

export interface Account {
  user: User;
  isPawl: boolean;
}

/** By the whole value of the Authorization header. */
export type Accounts = Map<string, Account>;

export function seedWorkspace(
  store: Store,
  tokens: Credentials['linear'],
  sameAccount: boolean,
  stock = false,
  inReview = false,
): { team: Team; accounts: Accounts } {
  const user = (name: string, app = false): User =>
    store.users.insert({ name, email: `${name.toLowerCase()}@sandbox.invalid`, app });
  const person = { user: user('Person'), isPawl: false };
  const app = { user: user('Automation', true), isPawl: false };
  const accounts: Accounts = new Map([
    // Pawl's key must come bare, as Linear demands; a script that plays a person may use either form.
    [tokens.pawl, { user: sameAccount ? person.user : user('Pawl'), isPawl: true }],
    [tokens.person, person],
    [`Bearer ${tokens.person}`, person],
    [tokens.app, app],
    [`Bearer ${tokens.app}`, app],
  ]);

  const team = store.teams.insert({ key: 'ENG', name: 'Engineering', lastNumber: 0 });
  const fitted = Object.entries(STATUSES).flatMap(([type, names]) => names.map((name) => ({ name, type })));
  const own = inReview ? STOCK_STATUSES.toSpliced(3, 0, IN_REVIEW) : STOCK_STATUSES;
  (stock ? own : fitted).forEach((status, position) =>
    store.states.insert({ ...status, position, teamId: team.id, color: GREY }),
  );
  for (const name of stock ? ['Bug', 'Feature', 'Improvement'] : ['requires-plan', 'skip-plan'])
    store.labels.insert({ name, teamId: team.id, color: GREY });
  return { team, accounts };
}
