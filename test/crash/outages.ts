import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { endProcessGroup } from '../../activities/process/process-group.ts';
import { findSigner } from '../../activities/secrets/signer.ts';
import { loadConfig } from '../../config/load.ts';
import type { InjectedFault } from '../../sandbox/control-client.ts';
import { joinInstallation } from '../../workers/installation.ts';
import { connectClient } from '../../workers/temporal/connection.ts';
import { startEmbeddedTemporal } from '../../workers/temporal/embedded.ts';
import { findRunningTemporal, liveServerRecord } from '../../workers/temporal/running.ts';
import { SHARED_QUEUE } from '../../workflows/shared/queues.ts';
import { MERGE } from '../e2e/queue-team.ts';
import { startTestTemporal } from '../support/temporal.ts';
import { type Disaster, endure } from './endure.ts';
import type { Ordeal } from './matrix.ts';
import type { Keep } from './openings.ts';
import { patiently } from './patience.ts';
import { openRig, READY, restartable, type Rig, startWorker } from './rig.ts';
import { mountSmallDisk } from './small-disk.ts';
import { beginStory, type Calm, reposFor } from './story.ts';
import { nameOf, on } from './tripwire.ts';

const NO_SPACE = /ENOSPC|No space left|disk is full|Is the disk full/;

export const BESIDE_DETAILED: Record<string, Ordeal> = {
  "the disk under a worker's dataDir is full for a while": async (calm, keep) => {
    const { rig } = await rigWithServer(calm, keep);
    const disk = keep(await mountSmallDisk(rig.team.dataDir));
    await startWorker(rig, disk.wrapper);
    // At first there is room for the clone, so that it is git's checkout that runs out.
    const disaster = fullDisk(rig, disk, [500_000]);
    await expectCalmEnd(calm, rig, disaster, ['MoveIssue', 'build', 'git push 2', 'repair'], disk.path);
  },

  'a worker starts although three before it died in the same task of the reconcile workflow': async (
    calm,
    keep,
  ) => {
    const { rig, temporal } = await rigWithServer(calm, keep);
    const { client, namespace } = temporal;
    const signer = await findSigner(await loadConfig(rig.team.sandbox.configPath, {}));
    const signing = await connectClient(temporal, {}, signer);
    await joinInstallation(signing, rig.team.dataDir, signer).finally(() => signing.connection.close());
    // To Temporal, a worker that is killed is one that takes a task and never answers.
    const takeTask = () =>
      client.withDeadline(Date.now() + 70_000, () =>
        client.workflowService.pollWorkflowTaskQueue({ namespace, taskQueue: { name: SHARED_QUEUE } }),
      );
    await patiently('a third try of the task', async () => (await takeTask()).attempt >= 3);

    await rig.spawn(['worker']).says(READY);
  },
};

/** The board makes no difference to these, and the simple one's story is the shorter. */
export const BESIDE_SIMPLE: Record<string, Ordeal> = {
  'the Temporal server is killed under a worker, which goes on once it is back': async (calm, keep) => {
    const { rig, temporal } = await rigWithServer(calm, keep);
    const { dataDir, namespace } = temporal;
    const { port } = (await liveServerRecord(dataDir))!;
    await startWorker(rig);
    const disaster: Disaster = {
      strike: () => killServer(dataDir),
      held: 'release',
      recover: async () =>
        keep(await startEmbeddedTemporal({ dataDir, namespace, port, uiPort: 0, onProgress() {} })),
    };
    await expectCalmEnd(calm, rig, disaster, ['build', MERGE]);
  },

  'the embedded server is killed: `pawl up` says so and ends, and the next one goes on': async (
    calm,
    keep,
  ) => {
    const rig = keep(await openRig({ board: calm.board, repos: reposFor('story') }));
    const up = await startUp(keep, rig);
    const disaster: Disaster = {
      async strike() {
        await killServer(rig.team.dataDir);
        await up.current.says(/The embedded Temporal server ended/);
      },
      held: 'discard',
      async recover() {
        expect(await up.current.ended).toMatchObject({ exitCode: 1 });
        await up.restart();
        await up.current.says(READY);
      },
    };
    await expectCalmEnd(calm, rig, disaster, ['CreateComment', 'revise']);
  },

  'Linear is down for a while, and meanwhile the worker is killed and started again': async (calm, keep) => {
    const { rig } = await rigWithServer(calm, keep);
    const worker = await startWorker(rig);
    let outage: InjectedFault;
    const disaster: Disaster = {
      async strike() {
        outage = await rig.team.control.inject({ kind: 'server_error', service: 'linear', times: 1e6 });
      },
      held: 'discard',
      async recover() {
        await outage.hit(4);
        await worker.current.kill();
        await worker.restart();
        await worker.current.says(/Waiting for Linear/);
        await outage.release();
      },
    };
    await expectCalmEnd(calm, rig, disaster, ['CreateComment', MERGE]);
  },

  "the disk under `pawl up`, and so under Temporal's database, is full for a while": async (calm, keep) => {
    const rig = keep(await openRig({ board: calm.board, repos: reposFor('story') }));
    const disk = keep(await mountSmallDisk(rig.team.dataDir));
    await startUp(keep, rig, disk.path, disk.wrapper);
    await expectCalmEnd(calm, rig, fullDisk(rig, disk), ['build'], disk.path);
  },
};

async function rigWithServer({ board }: Calm, keep: Keep) {
  const temporal = keep(await startTestTemporal());
  return { temporal, rig: keep(await openRig({ temporal, board, repos: reposFor('story') })) };
}

/** The disaster comes just after each of these writes: the first of its kind, or the nth. */
async function expectCalmEnd(calm: Calm, rig: Rig, disaster: Disaster, after: string[], dataDir?: string) {
  const points = on('after', calm.writes).filter(({ operation, nth }) =>
    after.some((name) => name === `${operation} ${nth}` || (name === operation && nth === 1)),
  );
  expect(points).toHaveLength(after.length);
  const work = await beginStory(rig, 'story', dataDir);
  await endure(disaster, { work, points });
  expect(work.wire.hit.map(nameOf)).toEqual(points.map(nameOf));
  expect(await work.endState()).toEqual(calm.end);
  const left = async () => (await rig.processes()).filter((line) => !line.includes('server start-dev'));
  await patiently(
    async () => `these to end: ${(await left()).join('; ')}`,
    async () => (await left()).length === 0,
  );
}

async function killServer(dataDir: string) {
  const server = (await liveServerRecord(dataDir))!.process;
  process.kill(server.pid, 'SIGKILL');
  await endProcessGroup(server);
}

/**
 * It stays full until it has been run into three times, at least once by Pawl. An embedded Temporal counts too, since
 * one that cannot write starts no further try. `rooms` are the bytes that the first strikes leave.
 */
function fullDisk(
  { team }: Rig,
  disk: Awaited<ReturnType<typeof mountSmallDisk>>,
  rooms: number[] = [],
): Disaster {
  let since = 0;
  return {
    strike() {
      since = team.log.length;
      return disk.fill(rooms.shift() ?? 0);
    },
    held: 'release',
    async recover() {
      await patiently(
        async () => `word of the full disk:\n${team.log.slice(-10).join('\n')}`,
        async () => {
          const count = (lines: string[]) => lines.filter((line) => NO_SPACE.test(line)).length;
          const server = await readFile(join(disk.path, 'temporal', 'server.log'), 'utf8').catch(() => '');
          const own = count(team.log.slice(since));
          return own > 0 && own + count(server.split('\n')) >= 3;
        },
      );
      await disk.free();
    },
  };
}

/** Each start may bring a server on another port. */
async function startUp(keep: Keep, rig: Rig, dataDir = rig.team.dataDir, wrapper?: string[]) {
  const clients = new Map<string, ReturnType<typeof connectClient>>();
  rig.team.temporal = async () => {
    const { address } = (await findRunningTemporal(dataDir))!;
    if (!clients.has(address)) {
      clients.set(address, connectClient({ address, namespace: 'default' }, {}));
      keep((await clients.get(address)!).connection);
    }
    return clients.get(address)!;
  };
  keep({
    async close() {
      if (await liveServerRecord(dataDir)) await killServer(dataDir);
    },
  });
  const up = restartable(() => rig.spawn(['up'], wrapper));
  await up.current.says(READY);
  return up;
}
