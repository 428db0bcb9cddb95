import type { Lifecycle } from '../../workflows/lifecycle/lifecycle.ts';
import { judgeMove } from '../../workflows/lifecycle/progress.ts';
import type { MoveEvent } from './events.ts';

/** Moves that are alike, told by the first of them. */
export interface Remark {
  line: number;
  from: string;
  to: string;
  reason: string;
  count: number;
}

export interface EntityTally {
  id: string | number;
  /** Where its last move ended. */
  state: string;
  /** Some move changed its state. */
  moved: boolean;
  progress: number;
  motion: number;
  wrongRole: number;
  motionReasons: Remark[];
  wrongRoleReasons: Remark[];
}

/** This keeps an entity's memory the same however many events it has. The counts stay exact. */
const MAX_REMARKS = 20;

export function addEvent(
  entities: Map<string, EntityTally>,
  lifecycle: Lifecycle,
  event: MoveEvent,
  line: number,
): void {
  const { id, from, to, role, fields } = event;
  const entity = entities.get(String(id)) ?? newTally(id, from);
  entities.set(String(id), entity);
  entity.state = to;
  entity.moved ||= from !== to;

  const { motion, expectedRoles } = judgeMove(lifecycle, event, fields);
  entity[motion ? 'motion' : 'progress'] += 1;
  if (motion) remark(entity.motionReasons, { line, from, to, reason: motion, count: 1 });
  if (expectedRoles) {
    entity.wrongRole += 1;
    const reason = `the role is ${JSON.stringify(role)}, and the move needs ${expectedRoles.join(' or ')}`;
    remark(entity.wrongRoleReasons, { line, from, to, reason, count: 1 });
  }
}

function newTally(id: EntityTally['id'], state: string): EntityTally {
  return {
    id,
    state,
    moved: false,
    progress: 0,
    motion: 0,
    wrongRole: 0,
    motionReasons: [],
    wrongRoleReasons: [],
  };
}

function remark(remarks: Remark[], next: Remark): void {
  const alike = remarks.find(
    ({ from, to, reason }) => from === next.from && to === next.to && reason === next.reason,
  );
  if (alike) alike.count += 1;
  else if (remarks.length < MAX_REMARKS) remarks.push(next);
}
