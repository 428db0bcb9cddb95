import { readdir, readFile } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { SECTIONS } from '../../activities/prodify/artifacts/shortfalls.ts';
import { git } from '../../sandbox/git.ts';
import { playPerson } from '../../sandbox/person.ts';
import { FIX_LINK, README } from '../hygiene/agents.ts';
import { task, writes } from '../support/plans.ts';
import { planOf, QUICK, REVIEW } from '../support/prodify.ts';
import { type Play, startPuppeteer } from '../support/puppet/puppeteer.ts';
import { cloneUrlOf, comparable, historyIn, inMirror, pullsOf } from './end-state.ts';
import { chosen, endure } from './endure.ts';
import { openings } from './openings.ts';
import { PATIENCE } from './patience.ts';
import { openRig, restartable, type Rig } from './rig.ts';
import { nameOf, type Point, Tripwire, type Write } from './tripwire.ts';

interface Run {
  args: string[];
  /** By task, or by a plan's task id. */
  plays: Record<string, Play>;
  /** What a calm run must do, at the least. */
  does: string[];
}

const FILES = { 'README.md': README, 'guide.md': '# Guide\n', 'src/add.js': 'export const add = 1;\n' };
const PULL = 'POST /repos/{owner}/{repo}/pulls';
const FAMILY = `query { issues(first: 10) { nodes {
  identifier title description parent { identifier } stateHistory { nodes { state { name } } }
  inverseRelations { nodes { type issue { identifier } } }
} } }`;

const decompose = () =>
  JSON.stringify({
    tasks: [
      task('first', { artifact_specs: ['first.txt'] }),
      task('second', { needs: { first: 'first' }, artifact_specs: ['second.txt'] }),
    ],
  });
const documents = Object.entries(SECTIONS).map(([name, titles]) => [
  name,
  () => titles.map((title) => `## ${title}\nNone.`).join('\n'),
]);

const RUNS: Record<string, Run> = {
  Prodify: {
    args: ['prodify', 'run', 'shop', ...QUICK, '--pr'],
    plays: {
      ...Object.fromEntries(documents),
      '04-plan': () => planOf(['a']),
      '05-refactor': writes({ 'src/add.js': 'export const add = 2;\n' }),
      '06-validate': () => REVIEW,
    },
    does: ['01-understand', '05-refactor', '06-validate', 'git push', PULL],
  },
  'a hygiene sweep': {
    args: ['hygiene', 'sweep', 'shop', '--pr'],
    plays: { classify: () => JSON.stringify({ proposals: [FIX_LINK] }) },
    does: ['classify', 'git push', PULL],
  },
  'a plan that makes files': {
    args: ['plan', 'Make two files', '--workspace', 'shop', '--execute'],
    plays: { decompose, first: writes({ 'first.txt': '1' }), second: writes({ 'second.txt': '2' }) },
    does: ['decompose', 'generate'],
  },
  'a plan that files issues': {
    args: ['plan', 'Make two files', '--to-linear', 'eng'],
    plays: { decompose },
    does: ['decompose', 'CreateIssue', 'CreateRelation', 'SetStatus'],
  },
};

const { keep, close } = openings();
afterAll(close);

test.concurrent.each(Object.keys(RUNS))(
  '%s ends as a calm run does, however often its command is killed and run again',
  async (name) => {
    const run = RUNS[name]!;
    const calm = await carryOut(run, []);
    expect(calm.writes.map(({ operation }) => operation)).toEqual(expect.arrayContaining(run.does));
    const points = chosen(pointsAmong(calm.writes));

    const killed = await carryOut(run, points);

    expect(killed.hit.map(nameOf)).toEqual(points.map(nameOf));
    expect(killed.end).toEqual(calm.end);
    expect(killed.end).toMatchObject({ processes: [] });
  },
  PATIENCE,
);

/** After the first write of each kind, and before the first to each service. */
function pointsAmong(all: Write[]): Point[] {
  return all
    .filter(({ nth }) => nth === 1)
    .flatMap((write) => {
      const isFirst = all.find(({ service }) => service === write.service) === write;
      return (isFirst ? (['before', 'after'] as const) : (['after'] as const)).map((side) => ({
        ...write,
        side,
      }));
    });
}

/** The command is its own worker, and starts its own Temporal server. */
async function carryOut({ args, plays }: Run, points: Point[]) {
  const agents = keep(await startPuppeteer((subject, kind) => wire.watch(plays[subject] ?? plays[kind]!)));
  const rig = keep(
    await openRig({ repos: { store: FILES }, config: (yaml) => (yaml.agent.command = agents.command) }),
  );
  const wire = new Tripwire(rig.team.control);
  await git(rig.team.dir, ['clone', '--template=', cloneUrlOf(rig, 'store'), 'shop']);
  const command = restartable(() => rig.spawn([...args, '--json']));
  const work = {
    wire,
    advance: async () => command.current.hasEnded(),
    explain: async () => command.current.lines.slice(-10).join('\n'),
  };

  await endure(command.killed, { work, points });

  const { exitCode, stdout } = await command.current.ended;
  if (exitCode !== 0) throw new Error(`It ended with ${exitCode}:\n${await work.explain()}\n${stdout}`);
  const end = {
    ...(await leftBy(rig)),
    result: stdout.split('\n'),
    replies: wire.replies,
    turns: [
      ...new Set(agents.turns.map(({ task, key, thread, rivals }) => [task, key, thread, rivals].join())),
    ],
    processes: await rig.processes(agents.command),
  };
  const names = { folder: basename(rig.team.dir), hash: String.raw`\b[\da-f]{8}` };
  return { writes: await wire.writes(), hit: wire.hit, end: comparable(end, names) };
}

async function leftBy(rig: Rig) {
  const shop = join(rig.team.dir, 'shop');
  const person = playPerson(rig.team.sandbox.info, 'acme/store');
  const entries = await readdir(shop, { recursive: true, withFileTypes: true });
  const paths = entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(shop, join(parentPath, name)))
    .filter((path) => !path.startsWith('.git/'));
  return {
    localHistory: await historyIn(shop),
    pushedHistory: await inMirror(rig, 'store', historyIn),
    files: await Promise.all(
      paths.toSorted().map(async (path) => [path, await readFile(join(shop, path), 'utf8')]),
    ),
    pulls: await pullsOf(person),
    issues: await person.linear.graphql(FAMILY),
  };
}
