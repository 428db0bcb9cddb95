import { stringify } from 'yaml';
import { connectClient } from '../../workers/temporal/connection.ts';
import { shareEmbeddedTemporal } from '../../workers/temporal/shared-server.ts';
import { resultIn, task } from '../support/plans.ts';
import { openCli } from '../support/run-cli.ts';

const TASKS = 500;
/** Temporal warns of a history past either of these, and ends it at five times as much. */
const WARNS_AT = { events: 10_240, bytes: 10 * 1024 * 1024 };

test("a plan of 500 tasks continues as new, and stays within Temporal's limits", async () => {
  const cli = await openCli();
  const { dataDir } = cli;
  const server = await shareEmbeddedTemporal({
    dataDir,
    port: 0,
    uiPort: 0,
    namespace: 'default',
    onProgress() {},
  });
  const client = await connectClient({ address: server.address, namespace: 'default' }, {});
  try {
    const script = 'cat >/dev/null; echo "[]" > "$PAWL_SUBJECT.json"; yes word | head -n 4000';
    const agent = { provider: 'command', command: ['sh', '-c', script], isolation: 'off', concurrency: 8 };
    await cli.write('pawl.yaml', stringify({ dataDir, agent, waits: { heartbeat: '60s' } }));
    const tasks = [...Array(TASKS).keys()].map((n) =>
      task(`t${n}`, { needs: n === 0 ? {} : { up: `t${(n - 1) >> 1}` }, artifact_specs: [`t${n}.json`] }),
    );
    const run = await cli.run(['execute', '-', '-w', 'out', '--json', '--quiet'], {
      input: JSON.stringify({ tasks }),
    });
    expect(resultIn(run)).toMatchObject({ status: 'completed', file_count: TASKS, total_size: 3 * TASKS });

    const histories = [];
    for await (const { workflowId, runId } of client.workflow.list({
      query: "WorkflowType = 'planWorkflow'",
    }))
      histories.push(await client.workflow.getHandle(workflowId, runId).describe());
    expect(histories.length).toBeGreaterThan(1);
    for (const { historyLength, historySize } of histories) {
      expect(historyLength).toBeLessThan(WARNS_AT.events);
      expect(historySize).toBeLessThan(WARNS_AT.bytes);
    }
  } finally {
    await client.connection.close();
    await server.release();
    await cli.close();
  }
}, 600_000);
