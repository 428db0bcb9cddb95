import pLimit from 'p-limit';
import type { Board } from '../../workflows/issue/status.ts';
import { MERGE } from '../e2e/queue-team.ts';
import { startTestTemporal } from '../support/temporal.ts';
import { chosen, endure } from './endure.ts';
import { closingAfter, type Keep, openings } from './openings.ts';
import { PATIENCE } from './patience.ts';
import { openRig, type Rig, startWorker } from './rig.ts';
import { beginStory, type Calm, calmStory, reposFor } from './story.ts';
import { nameOf, on, type Point } from './tripwire.ts';

/** A test with a Pawl, a sandbox and a Temporal of its own. */
export type Ordeal = (calm: Calm, keep: Keep) => Promise<void>;

const SIDES = ['before', 'after'] as const;
const HALVES = [0, 1];
const LANES = SIDES.flatMap((side) => HALVES.map((half) => ({ side, half, repo: `${side}-${half}` })));

/** Declares a board's tests: its calm run, the kills at every write of that, and the `ordeals` beside them. */
export function crashMatrix(
  board: Board,
  expectCalm: (calm: Calm) => Promise<void>,
  ordeals: Record<string, Ordeal>,
) {
  const shared = openings();
  afterAll(shared.close);
  let rig: Rig;
  let worker: Awaited<ReturnType<typeof startWorker>>;
  let calm: Calm;

  beforeAll(async () => {
    const temporal = shared.keep(await startTestTemporal());
    const repos = reposFor('calm', ...LANES.map(({ repo }) => repo));
    // `pawl serve` stays up and hears every webhook, so polling would only cost time.
    const config = (yaml) => (yaml.waits.reconcile = '1m');
    rig = shared.keep(await openRig({ temporal, board, repos, config }));
    worker = await startWorker(rig);
    calm = await calmStory(rig);
  }, PATIENCE);

  test('a calm run has one pull request, one merge and one Builder, and the matrix knows its every write', async () => {
    await expectCalm(calm);
    expect(calm.end).toMatchObject({
      pulls: [{ isMerged: true }],
      builder: { generation: 1 },
      workspaces: [],
    });
    expect(calm.writes.filter(({ operation }) => operation === MERGE)).toHaveLength(1);
    // A write that names no issue could not be held for one.
    const calls = await rig.team.control.requests();
    expect(calls.filter(({ write, subjects }) => write && subjects.length === 0)).toEqual([]);
  });

  test.concurrent(
    'a worker that is killed before and after every write leaves what a calm run leaves',
    async () => {
      const all = chosen(SIDES.flatMap((side) => on(side, calm.writes)));
      const lanes = [];
      for (const { side, half, repo } of LANES) {
        const points = halvesOf(all.filter((point) => point.side === side))[half]!;
        if (points.length > 0)
          lanes.push({ work: await beginStory(rig, repo), points, hasHeadStart: half > 0 });
      }

      await endure(worker.killed, ...lanes);

      const hit = [...new Set(lanes.flatMap(({ work }) => work.wire.hit.map(nameOf)))];
      process.stderr.write(`Killed at ${hit.length} points on the ${board} board: ${hit.join(', ')}.\n`);
      expect(hit).toEqual(all.map(nameOf));
      for (const { work, points } of lanes) {
        expect(work.wire.hit).toEqual(points);
        expect(await work.endState()).toEqual(calm.end);
        expect(work.wire.replies).toEqual(calm.story.wire.replies);
      }
      expect(await rig.processes()).toEqual([]);
    },
    PATIENCE,
  );

  // Each of these mostly waits, for a heartbeat to be missed or for a retry, so two run beside the matrix.
  const inTurn = pLimit(2);
  test.concurrent.each(Object.keys(ordeals))(
    '%s',
    (name) => inTurn(() => closingAfter((keep) => ordeals[name]!(calm, keep))),
    PATIENCE,
  );
}

/**
 * One kill serves every issue, so two issues halve the restarts. The halves overlap, so that any two neighbouring
 * points are met by one issue. They are equally long, so that no kill finds an issue between two points.
 */
function halvesOf(points: Point[]) {
  const length = Math.floor(points.length / 2) + 1;
  return [points.slice(0, length), points.length > length ? points.slice(-length) : []];
}
