import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { writes } from '../e2e/queue-team.ts';
import { PLAN, type TeamIssue } from '../e2e/team-issue.ts';
import type { Play } from '../support/puppet/puppeteer.ts';
import { comparable, historyIn, inMirror, pullsOf, turnsOf } from './end-state.ts';
import { finish } from './endure.ts';
import type { Rig } from './rig.ts';
import { Tripwire } from './tripwire.ts';

export type Story = Awaited<ReturnType<typeof beginStory>>;
export type Calm = Awaited<ReturnType<typeof calmStory>>;

interface Step {
  /** It is due once the issue has come into this status so many times, and waits there. */
  rests?: [status: string, times: number];
  act(): Promise<unknown>;
}

const PLAYS: Record<string, Play> = {
  plan: () => PLAN,
  build: writes({ 'src/list.txt': 'first\nours\n', 'src/feature.js': 'export {};\n' }, 'Added the feature.'),
  revise: writes({ 'src/feature.js': 'export const size = 1;\n' }, '1. It has a size now.'),
  repair: writes({ 'src/list.txt': 'first\ntheirs\nours\n' }, 'Kept both lines.'),
};

/** The picture is small in git, and large once it is checked out. */
const FILES = { 'src/list.txt': 'first\n', 'picture.bmp': `\0${'x'.repeat(1_000_000)}` };

/** A repo for each story, so that none waits in another's merge queue. */
export const reposFor = (...names: string[]) => Object.fromEntries(names.map((name) => [name, FILES]));

/** The person waits until Pawl rests, so that every run of a story has the same writes. */
const COURSES = {
  /** A plan, a build, a revision, a conflict and the merge. */
  detailed: {
    end: 'Merged / Deployed',
    steps: (issue: TeamIssue): Step[] => [
      { act: () => issue.move('Ready for Planning') },
      { rests: ['PM Review', 1], act: () => issue.review('REQUEST_CHANGES', 'Give it a size.') },
      {
        rests: ['PM Review', 2],
        async act() {
          await issue.person.git.push('main', { 'src/list.txt': 'first\ntheirs\n' });
          await issue.approve();
        },
      },
    ],
  },
  /** A label, a build, a comment, a revision, an approval on GitHub and the merge. */
  simple: {
    end: 'Done',
    steps: (issue: TeamIssue): Step[] => [
      { act: () => issue.move('Todo').then(() => issue.person.linear.addLabel(issue.id, 'pawl')) },
      { rests: ['In Review', 1], act: () => issue.comment('@pawl Give it a size.') },
      { rests: ['In Review', 2], act: () => issue.review('APPROVE', '') },
    ],
  },
};

/** One issue on the course of its rig's board. It starts at the first `advance`. */
export async function beginStory(rig: Rig, name: string, dataDir = rig.team.dataDir) {
  const { team } = rig;
  const repo = `acme/${name}`;
  const agent: Record<string, Play> = {};
  const issue = await team.issue({ repo, description: `Target repo: ${repo}`, agent });
  const wire = new Tripwire(team.control, issue.key);
  for (const [task, play] of Object.entries(PLAYS)) agent[task] = wire.watch(play);

  const { steps: script, end } = COURSES[rig.board];
  const steps = script(issue);

  const isDue = async ({ rests }: Step, statuses: string[]) =>
    !rests ||
    (statuses.at(-1) === rests[0] &&
      statuses.filter((status) => status === rests[0]).length === rests[1] &&
      (await issue.report())?.reason === 'review');

  const explain = async () =>
    [
      `${issue.key}: ${(await issue.statuses()).join(' > ')}`,
      JSON.stringify(await issue.report().catch(String)),
      await issue.lastComment(),
      ...team.log.slice(-8),
    ].join('\n');

  return {
    issue,
    wire,
    explain,

    async advance() {
      rig.expectNoDeath();
      // Many stories wait at once, so a look that finds nothing due is one call.
      const statuses = await issue.statuses();
      if (statuses.at(-1) === 'Blocked') throw new Error(await explain());
      if (steps[0] && (await isDue(steps[0], statuses))) await steps.shift()!.act();
      return statuses.at(-1) === end && (await issue.described())?.status.name === 'COMPLETED';
    },

    async endState() {
      const { builder, attempt, revisions, fixes, repair, ledger, handoffs } = (await issue.record())!;
      const state = {
        history: await inMirror(rig, name, historyIn),
        pulls: await pullsOf(issue.person),
        statuses: await issue.statuses(),
        labels: await issue.person.linear.labels(issue.id),
        turns: turnsOf(issue.turns()),
        builder,
        counts: { attempt, revisions, fixes, repairs: repair.turns, turns: ledger.turns },
        handoffs: handoffs.map(({ sha, repairs = [] }) => [sha, ...repairs.map((each) => each.sha)]),
        moves: (await issue.moveLog()).map(({ from, to }) => `${from} > ${to}`),
        attachments: (await team.person.linear.attachments(issue.id)).map(({ title }) => title),
        comments: await issue.comments(),
        workspaces: (await readdir(join(dataDir, 'workspaces'))).filter((each) => each.includes(issue.id)),
        livingAgents: issue.turns().filter(({ alive }) => alive).length,
      };
      return comparable(state, { key: issue.key, repo });
    },
  };
}

/** The story with nothing going wrong, which gives the list of writes and the end that all others must have. */
export async function calmStory(rig: Rig) {
  const story = await beginStory(rig, 'calm');
  await finish(story);
  return { board: rig.board, story, writes: await story.wire.writes(), end: await story.endState() };
}
