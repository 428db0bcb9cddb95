import { withBuildAt } from '../feedback.ts';
import type { Issue } from '../issue.ts';
import { deliver } from './deliver.ts';
import { passProductGate } from './product-gate.ts';

export async function build(issue: Issue): Promise<void> {
  await passProductGate(issue);
  await issue.moveTo('building');
  // The prompt is read after this, so it holds every comment up to here, even if its turn cannot tell.
  const builtAt = issue.situation.trail.findLast(({ status }) => status === 'building')?.at ?? null;
  const job = {
    key: issue.key('build'),
    task: { kind: 'build' },
    summary: 'The Builder works',
    takeBase: true,
  } as const;
  issue.observer.memory.delivery = await deliver(issue, job);
  issue.note({ handled: withBuildAt(issue.record.handled, builtAt) });
  await issue.moveTo('prOpen');
}
