import { z } from 'zod';
import { json } from '../http.ts';
import type { Pull, User } from './records.ts';
import { ApiError, type Context, pullOf, type Routes } from './route.ts';
import { pullShape } from './shapes.ts';

/** The owner's only team. */
const TEAM = 'reviewers';

const Names = z.object({
  reviewers: z.array(z.string()).default([]),
  team_reviewers: z.array(z.string()).default([]),
});

const requests = new WeakMap<Pull, { users: User[]; teams: { slug: string }[] }>();

export function requestedOf(pull: Pull): { users: User[]; teams: { slug: string }[] } {
  return requests.get(pull) ?? { users: [], teams: [] };
}

export const REVIEWER_ROUTES: Routes = {
  'GET /pulls/{pull_number}/requested_reviewers': (context) => json(200, requestedOf(pullOf(context))),

  'POST /pulls/{pull_number}/requested_reviewers'(context) {
    const { hub, repo } = context;
    const pull = pullOf(context);
    const { reviewers, team_reviewers: teams } = Names.parse(context.input);
    if (reviewers.includes(pull.author.login))
      throw new ApiError(422, 'Review cannot be requested from pull request author.');
    const accounts = [...hub.accounts.values()].filter(({ mayWrite }) => mayWrite);
    const users = reviewers.flatMap((login) => accounts.find(({ user }) => user.login === login)?.user ?? []);
    if (users.length < reviewers.length || teams.some((slug) => slug !== TEAM))
      throw new ApiError(422, 'Reviews may only be requested from collaborators.');
    const others = without(context);
    requests.set(pull, {
      users: [...others.users, ...users],
      teams: [...others.teams, ...teams.map((slug) => ({ slug }))],
    });
    hub.tellLinear(repo, pull, 'review');
    return json(201, pullShape(repo, pull));
  },

  'DELETE /pulls/{pull_number}/requested_reviewers'(context) {
    requests.set(pullOf(context), without(context));
    return json(200, pullShape(context.repo, pullOf(context)));
  },
};

/** Those who are asked, and whom the call does not name. */
function without(context: Context): ReturnType<typeof requestedOf> {
  const named = Names.parse(context.input);
  const { users, teams } = requestedOf(pullOf(context));
  return {
    users: users.filter(({ login }) => !named.reviewers.includes(login)),
    teams: teams.filter(({ slug }) => !named.team_reviewers.includes(slug)),
  };
}
