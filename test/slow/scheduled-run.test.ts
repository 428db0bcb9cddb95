import { join } from 'node:path';
import { cancellationSignal } from '@temporalio/activity';
import { permanent } from '../../activities/failures.ts';
import { createRedactor } from '../../activities/secrets/redactor.ts';
import { whenAborted } from '../../client/interruption.ts';
import { runInput } from '../../client/runs/run-input.ts';
import { keepSigningKey } from '../../activities/secrets/signer.ts';
import { loadConfig } from '../../config/load.ts';
import { createLogger } from '../../workers/logger.ts';
import { connectClient } from '../../workers/temporal/connection.ts';
import { startWorkers } from '../../workers/workers.ts';
import { SHARED_QUEUE } from '../../workflows/shared/queues.ts';
import { bundleSample, openSample } from '../client/runs/sample.ts';
import { eventually } from '../support/eventually.ts';
import { startTestTemporal } from '../support/temporal.ts';

test("a run on a host's own workers is listed, can be cancelled, and shows its failure", async () => {
  const pawl = await openSample(await bundleSample());
  const temporal = await startTestTemporal();
  const config = await loadConfig(await pawl.configure({ temporal: { address: temporal.address } }), {});
  const redactor = createRedactor([]);
  const client = await connectClient(temporal, {}, await keepSigningKey(config, redactor));
  let isWorking = false;
  async function takeStep(_run: unknown, _key: string, step: string) {
    if (step === 'refused') throw permanent('The key is wrong.');
    isWorking = true;
    await whenAborted(cancellationSignal());
    isWorking = false;
    cancellationSignal().throwIfAborted();
  }
  const workers = await startWorkers({
    config,
    temporal,
    redactor,
    log: createLogger(redactor, 'silent'),
    main: { queue: SHARED_QUEUE, activities: {}, options: { workflowBundle: { codePath: pawl.bundlePath } } },
    host: { id: 'laptop', activities: { takeStep } },
  });
  const id = pawl.idOf('shop');
  const tick = (step: string) =>
    client.workflow.start('sampleWorkflow', {
      workflowId: `tick-${step}`,
      taskQueue: SHARED_QUEUE,
      args: [runInput(config, id, join(pawl.dir, 'shop'), 'laptop'), [step]],
    });
  try {
    await tick('hold');
    await eventually('the step', () => isWorking);
    expect(await pawl.json('status', id)).toMatchObject({ status: 'running', detail: 'At hold.' });
    expect(await pawl.json('cancel', id)).toEqual({ id, stopped: true });
    expect(isWorking).toBe(false);

    await expect((await tick('refused')).result()).rejects.toThrow('failed');
    expect(await pawl.json('status', id)).toMatchObject({ status: 'failed', detail: 'The key is wrong.' });
  } finally {
    await workers.stop();
    await client.connection.close();
    await temporal.stop();
    await pawl.close();
  }
});
