import pLimit from 'p-limit';
import { git } from '../../sandbox/git.ts';
import { MERGE } from '../e2e/queue-team.ts';
import type { TeamIssue } from '../e2e/team-issue.ts';
import { startTestTemporal } from '../support/temporal.ts';
import { inMirror } from './end-state.ts';
import { openings } from './openings.ts';
import { PATIENCE, patiently } from './patience.ts';
import { openRig, type Rig, startWorker } from './rig.ts';
import { reposFor } from './story.ts';
import { approvedCommit, gistOf } from './walk-judge.ts';
import { AGENT, routesFor, Walker } from './walker.ts';

const SEED = Number(process.env.PAWL_CRASH_SEED || 1);
const [ISSUES, STEPS, AT_ONCE] = [20, 5, 7];
const REPOS = ['north', 'south', 'west'];
const SPANS = `query ($id: String!) {
  issue(id: $id) { stateHistory(first: 250) { nodes { startedAt state { name } } } }
}`;

const { keep, close } = openings();
afterAll(close);

test(
  `in a random walk over ${ISSUES} issues (PAWL_CRASH_SEED=${SEED}), nothing unapproved merges, nothing is written twice and nothing hangs`,
  async () => {
    if (!Number.isInteger(SEED)) throw new Error('PAWL_CRASH_SEED must be a whole number.');
    process.stderr.write(`The random walk has PAWL_CRASH_SEED=${SEED}.\n`);
    const temporal = keep(await startTestTemporal());
    const rig = keep(await openRig({ temporal, repos: reposFor(...REPOS) }));
    const { team } = rig;
    const worker = await startWorker(rig);
    const inTurn = pLimit(1);
    const killWorker = () => inTurn(() => worker.current.kill().then(worker.restart));

    const walks = [];
    for (const [index, route] of routesFor(SEED, ISSUES, STEPS).entries()) {
      const repo = `acme/${REPOS[index % REPOS.length]}`;
      const issue = await team.issue({ repo, description: `Target repo: ${repo}`, agent: AGENT });
      walks.push({ route, walker: new Walker(team, issue, killWorker) });
    }
    await pLimit(AT_ONCE).map(walks, ({ walker, route }) => walker.wander(route));

    for (const { walker, route } of walks) {
      const { issue } = walker;
      await patiently(`the workflow of ${issue.key} to be idle`, () => walker.isIdle());
      expect((await issue.described())?.status.name ?? 'COMPLETED').toMatch(/RUNNING|COMPLETED/);
      const faults = [
        ...(await unapprovedMerges(rig, issue)),
        ...(await doubleWrites(issue)),
        ...(await issue.headlines()).filter((line) => /^Blocked (?!.*nothing_to_merge)/.test(line)),
      ];
      const story = [
        (await issue.statuses()).join(' > '),
        JSON.stringify(await issue.comments()),
        JSON.stringify(route),
      ];
      expect(faults.length === 0 ? [] : [issue.key, ...faults, ...story]).toEqual([]);
    }
    const statuses = (await Promise.all(walks.map(({ walker }) => walker.issue.statuses()))).flat();
    const pulls = (await Promise.all(walks.map(({ walker }) => walker.issue.pulls()))).flat();
    const merges = pulls.filter(({ merged_at }) => merged_at !== null).length;
    process.stderr.write(
      `It had ${statuses.length - ISSUES} moves, ${team.agents.turns.length} turns and ${merges} merges.\n`,
    );
    expect(merges).toBeGreaterThan(0);
    expect(team.agents.turns.filter(({ rivals }) => rivals > 0)).toEqual([]);
    await patiently('every agent to end', () => team.agents.turns.every(({ alive }) => !alive));
    rig.expectNoDeath();
  },
  PATIENCE,
);

/** Judged from Linear's history and from git, with no look at Pawl's record. */
async function unapprovedMerges(rig: Rig, issue: TeamIssue) {
  const { linear, github } = issue.person;
  const spans = (await linear.graphql<any>(SPANS, { id: issue.id })).issue.stateHistory.nodes as any[];
  const moves = spans.map(({ state, startedAt }) => ({ to: state.name, at: startedAt }));
  const comments = await linear.comments(issue.id);
  const merges = (await issue.requests()).filter(({ operation }) => operation === MERGE);

  return inMirror(rig, github.repo.repo, async (dir) => {
    const filesAt = (commit: string) => git(dir, ['ls-tree', '-r', commit, '--', `src/${issue.key}`]);
    const faults: string[] = [];
    const merged = (await issue.pulls()).filter(({ merged_at }) => merged_at !== null);
    for (const { number, merge_commit_sha } of merged) {
      const mergedAt = merges.findLast(({ subject }) => subject === String(number))!.at;
      const approved = approvedCommit(comments, moves, mergedAt);
      if (approved === null || (await filesAt(approved)) !== (await filesAt(merge_commit_sha!)))
        faults.push(`#${number} merged what nobody approved`);
    }
    const landed = await git(dir, ['rev-list', '--count', `--grep=^${issue.key}: `, 'main']);
    if (Number(landed) !== merged.length) faults.push(`${landed} commits landed for ${merged.length} merges`);
    return faults;
  });
}

/** Only an answer to a person's move may come again, and no more often than that move. */
async function doubleWrites(issue: TeamIssue) {
  const [statuses, pulls] = [await issue.statuses(), await issue.pulls()];
  const comments = await issue.comments();
  const isAnswer = (body: string) => /Nothing was merged|^## Blocked/.test(body);
  const towardsMerge = statuses.filter(
    (status, at) => status === 'Ready to Merge' || (status === 'Merging' && statuses[at - 1] !== 'Merging'),
  );
  const attachments = await issue.person.linear.attachments(issue.id);
  return [
    ...repeatsIn(comments.filter((body) => !isAnswer(body)).map(gistOf)),
    ...repeatsIn(pulls.map(({ head }) => head.ref)),
    ...repeatsIn(pulls.filter(({ state }) => state === 'open').map(() => 'an open pull request')),
    ...repeatsIn(attachments.map(({ title }) => title)),
    ...(comments.filter(isAnswer).length > towardsMerge.length ? ['the answer to a move'] : []),
  ].map((what) => `twice: ${what}`);
}

const repeatsIn = (all: string[]) => all.filter((each, index) => all.indexOf(each) !== index);
