// `npm run histories`: plays each workflow, and stores its histories for replay.test.ts. It is run once for a release.
import { join } from 'node:path';
import { execa } from 'execa';
import { signalBrake } from '../../activities/budget/brake.ts';
import { packageRoot } from '../../config/package-root.ts';
import { pauseSignal } from '../../workflows/brake/messages.ts';
import {
  addsToList,
  approve,
  holdTurn,
  isMerged,
  keepsBothSides,
  setStatus,
  teamWithRepos,
  writes,
} from '../e2e/queue-team.ts';
import { LONG_LIVED, renewingTeam } from '../e2e/renewing-team.ts';
import { agentProposing, FIX_LINK, README } from '../hygiene/agents.ts';
import { propose } from '../hygiene/repo.ts';
import { eventually } from '../support/eventually.ts';
import { openPlanner, task } from '../support/plans.ts';
import { openShop, planOf, QUICK } from '../support/prodify.ts';
import { gate } from '../support/puppet/puppeteer.ts';
import { openCli } from '../support/run-cli.ts';
import { startTestTemporal, type TestTemporal } from '../support/temporal.ts';
import { recordHistories } from './store.ts';

describe('issues', () => {
  const { team, repo } = teamWithRepos({ list: {} });

  test('from plan to merge, with a fix, a revision, a repair, a question and a cancellation', async () => {
    const client = await team.temporal();
    const building = gate();
    const build = async (turn) => {
      await building.opened;
      return turn.index === 0 ? writes({ 'src/list.txt': 'BROKEN\n' })(turn) : addsToList(turn);
    };
    const first = await repo('list').inReview({ agent: { build: addsToList } });
    const second = await repo('list').issue({
      status: 'Ready for Planning',
      agent: { build, repair: keepsBothSides },
    });
    const asking = await repo('list').issue({
      status: 'Ready for Build',
      agent: { build: () => 'BLOCKED: Which list?' },
    });
    await Promise.all([second.turn('build'), asking.waitsFor('blocked'), first.waitsFor('review')]);
    await recordHistories(client, 'building', ['issueWorkflow']);

    building.open();
    await second.reaches('PM Review');
    await second.comment('Say why.');
    await second.move('Needs Revision');
    await second.turn('revise');
    await second.reaches('PM Review');
    await asking.move('Canceled');
    await holdTurn(first);
    await approve(second);
    await second.until('to be in the queue', async () => (await repo('list').queue()).length === 2);
    await recordHistories(client, 'queued', ['issueWorkflow', 'mergeQueueWorkflow']);

    await setStatus(first, 'success');
    await Promise.all([isMerged(first), isMerged(second)]);
    await untilEnded(client, 'issueWorkflow');
    await untilEnded(client, 'mergeQueueWorkflow');
    await recordHistories(client, 'merged', [
      'issueWorkflow',
      'mergeQueueWorkflow',
      'reconcileWorkflow',
      'brakeWorkflow',
    ]);
  });
});

describe('long lives', () => {
  const { play } = renewingTeam();

  test('an agent session, and histories that begin and end with continue-as-new', async () => {
    const { client } = await play();
    await untilEnded(client, 'issueWorkflow');
    await recordHistories(client, 'renewed', ['issueWorkflow']);
    await recordHistories(client, 'renewed', LONG_LIVED.slice(1), 3);
  });
});

describe('runs', () => {
  let temporal: TestTemporal;
  let config: Record<string, object>;
  beforeEach(async () => {
    temporal = await startTestTemporal();
    config = { temporal: { address: temporal.address } };
  });
  afterEach(() => temporal.stop());

  /** Once while a pause holds its first agent turn, and once when it has ended. */
  async function record<T>(scene: string, type: string, run: () => Promise<T>) {
    const { client } = temporal;
    await signalBrake(client, pauseSignal, { paused: true, at: Date.now() });
    const running = run();
    await eventually(`${type} to be held`, async () => {
      for await (const { workflowId } of client.workflow.list({ query: runningQuery(type) })) {
        const { events } = await client.workflow.getHandle(workflowId).fetchHistory();
        if (events!.some((event) => event.externalWorkflowExecutionSignaledEventAttributes)) return true;
      }
      return false;
    });
    await recordHistories(client, `${scene}-held`, [type]);
    await signalBrake(client, pauseSignal, { paused: false, at: Date.now() });
    const result = await running;
    await untilEnded(client, type);
    await recordHistories(client, `${scene}-ended`, [type]);
    return result;
  }

  test('Prodify, with a step that fails once', async () => {
    const cli = await openCli();
    const script = `if (task === '05-refactor' && nth === 1) reply('I changed nothing.');`;
    const shop = await openShop(cli, { script, plan: planOf(['a', 'b']), config });
    expect(await record('prodify', 'prodifyWorkflow', () => shop.pawl('run', ...QUICK))).toMatchObject({
      code: 0,
    });
    await cli.close();
  });

  test('doc hygiene', async () => {
    const cli = await openCli();
    await cli.write('repo/README.md', README);
    await cli.write('repo/guide.md', '# Guide\n');
    const file = await cli.useAgent(
      agentProposing(FIX_LINK, propose('README.md', 'rewrite', null, 'Update it.')),
      config,
    );
    const hygiene = async (type: string, ...args: string[]) =>
      JSON.parse(
        (await record(args[0]!, type, () => cli.run(['hygiene', ...args, 'repo', '--json']))).stdout,
      );
    await hygiene('hygieneCheckWorkflow', 'check');
    const [{ id }] = (await hygiene('hygieneSweepWorkflow', 'sweep')).needs_approval;

    // The command asks for a draft only on a terminal.
    const draft = `
      const { loadConfig } = await import('${packageRoot}/dist/config/load.js');
      const { runHygiene } = await import('${packageRoot}/dist/client/hygiene/run.js');
      await runHygiene(await loadConfig('${file}'), '${join(cli.dir, 'repo')}', 'Draft', '${id}', ['${id}']);`;
    const env = { PATH: process.env.PATH, HOME: cli.root };
    await record(
      'draft',
      'hygieneDraftWorkflow',
      () => execa({ env, extendEnv: false, input: draft })`node --input-type=module`,
    );
    expect((await hygiene('hygieneCleanWorkflow', 'clean', `--approve=${id}`)).applied).toMatchObject([
      { id },
    ]);
    await cli.close();
  });

  test('a goal, planned and executed', async () => {
    const tasks = [
      task('top', { artifact_specs: [{ name: 'top.md', type: 'markdown', description: 'A page' }] }),
      task('left', { depends_on: ['top'] }),
      task('right', { depends_on: ['top'] }),
    ];
    const pawl = await openPlanner(
      { decompose: () => JSON.stringify({ tasks }), top: writes({ 'top.md': '# Top' }) },
      config,
    );
    const planning = ['plan', 'Write a page', '--artifact-mode', '--save', 'plan.json'];
    expect(await record('decompose', 'planWorkflow', () => pawl.run(planning))).toMatchObject({ code: 0 });
    expect(await record('execute', 'planWorkflow', () => pawl.run(pawl.args))).toMatchObject({ code: 0 });
    await pawl.close();
  });
});

function runningQuery(type: string) {
  return `WorkflowType = '${type}' AND ExecutionStatus = 'Running'`;
}

function untilEnded(client: TestTemporal['client'], type: string) {
  return eventually(
    `each ${type} to end`,
    async () => (await client.workflow.count(runningQuery(type))).count === 0,
  );
}
