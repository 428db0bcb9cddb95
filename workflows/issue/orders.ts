import { Issue } from './issue.ts';
import type { Observer } from './observer.ts';
import type { Situation } from './situation.ts';
import { isActive } from './status.ts';

/** Acts on `pawl start` or `pawl cancel`. */
export async function obey(observer: Observer, { issue: facts, record }: Situation): Promise<void> {
  const { memory } = observer;
  const { order } = memory;
  const isAnswered = memory.sessions.isStopping;
  memory.order = null;
  if (order === null) return;
  memory.halt = order === 'stop' ? { span: facts.span, error: null } : null;
  memory.byHand = order !== 'stop';
  if (record === null) return;

  const issue = new Issue(observer, order);
  const ours = record.owner === facts.policy.installation;
  if (!ours && order === 'takeOver') {
    // The workspace is on the other installation's host, so work goes on from the pushed branch.
    issue.note({ owner: facts.policy.installation, host: null, stoppedIn: null });
    await issue.save({ takeOver: true });
    await observer.lookAtPullRequest();
  } else if (ours && order === 'stop' && isActive(facts.status)) {
    issue.note({ stoppedIn: facts.span });
    await issue.save();
    if (!isAnswered) await issue.comment(`${facts.id}:stopped:${facts.span}`, { kind: 'stopped' });
  } else if (ours && order !== 'stop' && record.stoppedIn !== null) {
    issue.note({ stoppedIn: null });
    await issue.save();
  }
}

export function isStopped({ memory }: Observer, { issue, record }: Situation): boolean {
  return memory.halt?.span === issue.span || record?.stoppedIn === issue.span;
}
