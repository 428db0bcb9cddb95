// `npm run bench [-- --json] [--parked N] [--batch N]`. Exits 1 if a target is missed. docs/performance.md has the method.
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { findTemporalCli } from '../../../dist/workers/temporal/find-cli.js';
import { measureBurst } from './burst.mjs';
import { timeConfinement } from './confinement.mjs';
import { withFloor } from './floor.mjs';
import { countRequests, countSimpleRequests, timeBatch } from './flow.mjs';
import { timeInstalls } from './install.mjs';
import { countIdleRequests, openLot, PARKED_WAITS, rssMb } from './parked.mjs';
import { measureReaction, measureWaking } from './reaction.mjs';
import { timeRecovery } from './recovery.mjs';
import { withStage } from './stage.mjs';

const FEW = 20;
const TARGETS = {
  reactionRatio: 3,
  linearRequestsPerIssue: 35,
  simpleBoardRequestsPerIssue: 20,
  idleRequestRatio: 1.1,
  parkedWorkerRssMb: 400,
  parkedReactionRatio: 1.5,
  scalingRatio: 1.2,
  burstAckP99Ms: 2000,
  recoverySeconds: 15,
  secondInstallRatio: 0.25,
  confinementAddedMs: 250,
  proxiedInstallRatio: 1.3,
};

const { values: options } = parseArgs({
  options: {
    json: { type: 'boolean' },
    parked: { type: 'string', default: '2000' },
    batch: { type: 'string', default: '200' },
  },
});
const [parked, batch] = [Number(options.parked), Number(options.batch)];
if (![parked, batch].every((size) => Number.isInteger(size) && size > FEW)) {
  console.error(`--parked and --batch take a whole number above ${FEW}.`);
  process.exit(2);
}
process.env.PAWL_TEMPORAL_CLI = await findTemporalCli({ onProgress: console.error });

const round = (_key, value) => (typeof value === 'number' ? Math.round(value * 100) / 100 : value);
const raw = {};
async function take(name, measure) {
  raw[name] = await measure();
  console.error(`${name}: ${JSON.stringify(raw[name], round)}`);
}

await withStage({ config: { lifecycle: { planApproval: true }, waits: PARKED_WAITS } }, (stage) =>
  withFloor(stage, async (timeFloor) => {
    await take('reaction', () => measureReaction(stage, timeFloor));
    const lot = await openLot(stage);
    const idleWith = async (waiting) => {
      await lot.fillTo(waiting);
      return { waiting, requests: await countIdleRequests(stage), rssMb: rssMb(stage) };
    };
    await take('idleFew', () => idleWith(FEW));
    await take('idleMany', () => idleWith(parked));
    await take('parkedReaction', () => measureReaction(stage, timeFloor));
    await take('waking', () => measureWaking(stage, lot.issues.slice(0, FEW)));
    await take('burst', async () => ({ ...(await measureBurst(stage, lot.issues)), rssMb: rssMb(stage) }));
  }),
);
await take('linearRequests', countRequests);
await take('simpleBoardRequests', countSimpleRequests);
await take('batchFew', () => timeBatch(FEW));
await take('batchMany', () => timeBatch(batch));
await take('recoverySeconds', timeRecovery);
await take('installs', timeInstalls);
await take('confinement', timeConfinement);

const figures = {
  reactionRatio: raw.reaction.p50Ms / raw.reaction.floorP50Ms,
  linearRequestsPerIssue: raw.linearRequests.reads + raw.linearRequests.writes,
  simpleBoardRequestsPerIssue: raw.simpleBoardRequests.reads + raw.simpleBoardRequests.writes,
  idleRequestRatio: raw.idleMany.requests / raw.idleFew.requests,
  parkedWorkerRssMb: raw.idleMany.rssMb,
  parkedReactionRatio: raw.parkedReaction.p50Ms / raw.reaction.p50Ms,
  scalingRatio: raw.batchMany.seconds / batch / (raw.batchFew.seconds / FEW),
  burstAckP99Ms: raw.burst.p99Ms,
  recoverySeconds: raw.recoverySeconds,
  secondInstallRatio: raw.installs.second.wholeSeconds / raw.installs.first.wholeSeconds,
  confinementAddedMs: raw.confinement.addedMs,
  proxiedInstallRatio: raw.confinement.installRatio,
};
const missed = Object.keys(TARGETS).filter(
  (key) => !(figures[key] <= TARGETS[key]) || (key === 'burstAckP99Ms' && raw.burst.lost > 0),
);
const machine = {
  cpu: cpus()[0].model,
  cores: cpus().length,
  memoryGb: totalmem() / 2 ** 30,
  node: process.version,
};

if (options.json)
  console.log(JSON.stringify({ ...figures, targets: TARGETS, missed, raw, machine }, round, 2));
else {
  const row = (key) => ({
    figure: round(key, figures[key]),
    'at most': TARGETS[key],
    met: !missed.includes(key),
  });
  console.table(Object.fromEntries(Object.keys(TARGETS).map((key) => [key, row(key)])));
}
process.exitCode = missed.length > 0 ? 1 : 0;
