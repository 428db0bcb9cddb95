import type { Child } from '../facts.ts';
import { checkpoint } from '../record.ts';
import { isMove } from '../requests.ts';
import { isEntry } from '../status.ts';
import { identify } from './approval.ts';
import { attemptKey, type Claimed, lookUp, type Next, sayOnce, wait, withRecord } from './decision.ts';
import { enter, moveTo } from './move.ts';

/** An issue with sub-issues is not built. It starts them, shows how far they are, and ends when they have. */
export function followChildren(view: Claimed): Next {
  const { issue, phase, record, details, state } = view;
  const asked = askedToStart(view);
  if (phase !== 'building') {
    const parent = withRecord(view, { children: record.children ?? { startedIn: 0 } });
    const next =
      phase === 'readyForPlanning' ? 'planning' : phase === 'planning' ? 'readyForBuild' : 'building';
    return moveTo(parent, next);
  }
  if (record.children?.startedIn !== record.attempt) {
    const started = checkpoint(record, { children: { startedIn: record.attempt } });
    const to = asked?.phase === 'readyForPlanning' && !issue.simple ? asked.phase : 'readyForBuild';
    const start = {
      do: 'startChildren',
      key: attemptKey(view),
      to,
      askedBy: asked?.by ?? null,
      started,
    } as const;
    return enter(view, 'building') ?? identify(view, asked) ?? start;
  }

  const children = details.readChildren;
  if (children === undefined) return lookUp('readChildren', { issueId: issue.id });
  const picture = children.map(({ key, progress, statusName }) => `${key} ${progress} ${statusName}`).join();
  if (picture !== state.shownChildren) return { do: 'showChildren', key: picture, children };
  const open = children.filter(isOpen).map(({ key }) => key);
  if (open.length > 0) {
    // Nothing tells polling of a sub-issue that was taken away.
    const terms = { reason: 'children', pollMs: issue.policy.waits.checks };
    return wait(`Waiting for its sub-issues: ${open.join(', ')}.`, { ...terms, wakeOn: ['child'] });
  }
  if (!children.some(({ progress }) => progress === 'done'))
    return { do: 'block', blocker: { reason: 'children_canceled' }, record: { ...record, children: null } };
  const key = attemptKey(view, 'children_done');
  // If it is reopened, it is judged anew.
  const ended = withRecord(view, { children: null });
  return (
    sayOnce(view, key, { kind: 'children_done', children }) ??
    moveTo(ended, 'merged', { closing_comment: state.said[key], children_ended: children.length })
  );
}

function isOpen({ progress }: Child): boolean {
  return progress !== 'done' && progress !== 'canceled';
}

/** The request that handed the parent over. Its maker stands behind the start of each sub-issue. */
function askedToStart({ requests }: Claimed): Claimed['requests'][number] | undefined {
  const moves = requests.filter(isMove);
  // Pawl's own move from Planning asks for nothing.
  const move = moves.findLast(({ phase }, index) => isEntry(phase) && moves[index - 1]?.phase !== 'planning');
  return requests.findLast(({ at, kind }) => at === move?.at && kind === 'start');
}
