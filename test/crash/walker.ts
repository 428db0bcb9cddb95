import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { sha256 } from '../../activities/storage/stable-id.ts';
import { MERGE } from '../e2e/queue-team.ts';
import { PLAN, type TeamIssue } from '../e2e/team-issue.ts';
import type { Team } from '../e2e/team.ts';
import type { Play } from '../support/puppet/puppeteer.ts';
import { patiently } from './patience.ts';

const ENTRIES = ['Ready for Planning', 'Ready for Build'];
const REVIEWS = ['PM Review', 'Engineering Review'];
const SHELVES = ['Backlog', 'Blocked', 'Canceled', 'Merged / Deployed'];
const STATUSES = [...ENTRIES, ...REVIEWS, ...SHELVES, 'Needs Revision', 'Ready to Merge', 'Merging'];
const WAITS_FOR_A_PERSON = ['review', 'feedback', 'no_pull_request', 'already_merged', 'not_ours'];
/** Far more than Pawl makes between two waits for a person. */
const MAX_MOVES = 30;
const LOOK_EVERY_MS = 300;
const FAULTY_CALLS = [
  ...['MoveIssue', 'CreateComment', undefined].map(
    (operation) => ({ service: 'linear', operation }) as const,
  ),
  ...['git push', 'POST /repos/{owner}/{repo}/pulls', MERGE, undefined].map(
    (operation) => ({ service: 'github', operation }) as const,
  ),
];

const act = <const T extends object>(weight: number, ...choices: T[]) => ({
  weight,
  arbitrary: fc.constantFrom(...choices),
});
const step = fc.record({
  /** It comes once Pawl has made so many more moves, or rests. */
  afterMoves: fc.constantFrom(0, 1, 1, 2, Infinity, Infinity, Infinity),
  action: fc.oneof(
    act(8, { do: 'approve' }),
    act(10, ...STATUSES.map((to) => ({ do: 'move', to }) as const)),
    act(5, { do: 'comment' }, { do: 'requestChanges' }),
    act(8, { do: 'push' }, { do: 'approveAndPush' }, { do: 'pushToBase' }),
    act(8, ...FAULTY_CALLS.map((call) => ({ do: 'loseReply', call }) as const)),
    act(3, ...FAULTY_CALLS.map((call) => ({ do: 'refuse', call }) as const)),
    act(3, ...[0, 1, 3].map((copies) => ({ do: 'webhooks', copies }) as const)),
    act(1, { do: 'killWorker' }),
  ),
});

export type Route = ReturnType<typeof routesFor>[number];

/** The seed fixes what people do. How that interleaves with Pawl's work is left to chance. */
export function routesFor(seed: number, issues: number, steps: number) {
  const route = fc.record({
    entry: fc.constantFrom(...ENTRIES),
    steps: fc.array(step, { minLength: steps, maxLength: steps }),
  });
  const routes = fc.sample(route, { seed, numRuns: issues, unbiased: true });
  // One seed in nine would never kill the worker.
  routes[Math.floor(issues / 2)]!.steps.splice(1, 0, { afterMoves: 1, action: { do: 'killWorker' } });
  return routes;
}

/** Each turn leaves a file or a line of its own, so no two deliveries look alike. */
const addsAFile: Play = async (turn) => {
  await turn.write({ [`src/${turn.subject}/${sha256(turn.key).slice(0, 8)}.js`]: 'export {};\n' });
  return '1. Done.';
};
export const AGENT: Record<string, Play> = {
  plan: (turn) => `${PLAN}\n- ${turn.key}`,
  build: addsAFile,
  revise: addsAFile,
};

/** The people around one issue. */
export class Walker {
  readonly issue: TeamIssue;
  readonly #team: Team;
  readonly #killWorker: () => Promise<unknown>;

  constructor(team: Team, issue: TeamIssue, killWorker: () => Promise<unknown>) {
    this.#team = team;
    this.issue = issue;
    this.#killWorker = killWorker;
  }

  /** Whatever is in review at the end gets one more approval, so that the merge is tried on what the walk left. */
  async wander({ entry, steps }: Route) {
    const { issue } = this;
    await issue.move(entry);
    for (const [index, { afterMoves, action }] of steps.entries()) {
      await this.#watch(afterMoves);
      await this.#do(action, `${issue.key}-${index}`);
    }
    if ((await this.#watch(Infinity)) === 'review') await issue.approve();
    await this.#watch(Infinity);
  }

  /** A status alone does not tell: a workflow can be stuck in what it does after its last move. */
  async isIdle() {
    const { pendingActivities, pendingWorkflowTask } = (await this.issue.described())?.raw ?? {};
    return !pendingActivities?.length && !pendingWorkflowTask;
  }

  /** Waits for so many of Pawl's moves, or until it rests. */
  async #watch(moves: number) {
    const { issue } = this;
    // It may stand in a queue, so it hangs only once no other issue gets on either.
    const progress = () => this.#team.log.filter((line) => line.includes('"issue":')).length;
    let statuses = await issue.statuses();
    const start = statuses.length;
    let rest: string | null = null;
    while (rest === null && statuses.length < start + moves) {
      if (statuses.length > start + MAX_MOVES)
        throw new Error(`${issue.key} goes in circles: ${statuses.join(' > ')}`);
      const before = { moves: statuses.length, progress: progress() };
      const explain = async () =>
        `${issue.key}: ${statuses.join(' > ')}\n${JSON.stringify(await issue.report())}`;
      await patiently(explain, async () => {
        await sleep(LOOK_EVERY_MS);
        statuses = await issue.statuses();
        rest = await this.#rest(statuses.at(-1)!);
        return rest !== null || statuses.length > before.moves || progress() > before.progress;
      });
    }
    return rest;
  }

  /** The status or the reason for which it waits for a person, if it does. */
  async #rest(status: string) {
    const { issue } = this;
    if (ENTRIES.includes(status) || !STATUSES.includes(status)) return null;
    if (SHELVES.includes(status) || (await issue.record()) === null) return status;
    const report = await issue.report();
    return report?.status === status && WAITS_FOR_A_PERSON.includes(report.reason) ? report.reason : null;
  }

  async #do(action: Route['steps'][number]['action'], mark: string) {
    const { issue } = this;
    const { control } = this.#team;
    const open = (await issue.pulls()).find(({ state }) => state === 'open');
    const pushToBranch = async () => open && this.#push(open.head.ref, `src/${issue.key}/${mark}.js`);
    switch (action.do) {
      case 'approve':
        return issue.approve();
      case 'move':
        return issue.move(action.to);
      case 'comment':
        return issue.comment(`Mind ${mark}.`);
      case 'requestChanges':
        return open && issue.review('REQUEST_CHANGES', `Mind ${mark}.`);
      case 'push':
        return pushToBranch();
      case 'approveAndPush':
        return Promise.all([issue.approve(), pushToBranch()]);
      case 'pushToBase':
        return this.#push('main', `${mark}.txt`);
      case 'loseReply':
        return control.inject({ kind: 'lost_reply', ...action.call, subject: issue.key, times: 2 });
      case 'refuse':
        return control.inject({ kind: 'server_error', ...action.call, subject: issue.key, times: 3 });
      case 'webhooks':
        return control.configure({ webhooks: { drop: action.copies === 0, copies: action.copies || 1 } });
      case 'killWorker':
        return this.#killWorker();
    }
  }

  /** A push that loses the race for its branch is given up. */
  async #push(branch: string, file: string) {
    await this.issue.person.git.push(branch, { [file]: 'Pushed.\n' }).catch((error) => {
      if (!/rejected/.test(String(error))) throw error;
    });
  }
}
