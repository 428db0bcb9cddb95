import { renewingTeam } from '../e2e/renewing-team.ts';

const { play } = renewingTeam();

test('workflows that continue as new at every chance lose nothing, and repeat nothing', async () => {
  const { first, second, client } = await play();
  expect(second.turns().map(({ task }) => task)).toEqual(['build', 'revise', 'repair']);
  expect(new Set(second.turns().map(({ thread }) => thread)).size).toBe(1);
  const steps = ['Ready for review', 'Revised', 'Repaired', 'Merged'];
  expect((await second.headlines()).filter((headline) => steps.includes(headline))).toEqual(steps);
  expect(await second.sessions()).toHaveLength(1);
  expect(await second.said('response')).toHaveLength(3);
  expect((await first.pull()).merged_at! <= (await second.pull()).merged_at!).toBe(true);
  expect(await second.pulls()).toHaveLength(1);

  // `pawl status` reads the memo, so a new run must have it before any worker has seen that run.
  const memos = [];
  for await (const { workflowId, runId } of client.workflow.list({
    query: `WorkflowId = 'issue/${second.id}'`,
  })) {
    const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
    const { continuedExecutionRunId, memo, searchAttributes } =
      events![0]!.workflowExecutionStartedEventAttributes!;
    if (continuedExecutionRunId)
      memos.push(['report' in (memo?.fields ?? {}), 'PawlReason' in (searchAttributes?.indexedFields ?? {})]);
  }
  expect(new Set(memos.flat())).toEqual(new Set([true]));
});
