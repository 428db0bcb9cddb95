import { meantName } from './field-types.ts';
import type { WrittenProcess, WrittenState } from './process-syntax.ts';
import { type Fault, faultAt, type Piece } from './source.ts';

export interface State {
  name: Piece;
  order: number;
  /** The file gives no order, so it comes from the declaration sequence. */
  assumed: boolean;
}

export function orderStates(written: WrittenState[], faults: Fault[]): State[] {
  const states = new Map<string, State>();
  const byOrder = new Map<number, State>();
  const firstGiven = written.findIndex((state) => givenOrder(state) !== null);
  // States before the first given order count up from 0, or from lower if that leaves no room.
  let next = Math.min(0, (givenOrder(written[firstGiven]) ?? 0) - firstGiven);

  for (const entry of written) {
    const { name } = entry;
    if (states.has(name.text)) {
      faults.push(faultAt(name, 'repeated_name', `The state ${name.text} is listed twice. Keep one.`));
      continue;
    }
    const state = { name, order: givenOrder(entry) ?? next, assumed: entry.order === 'missing' };
    next = state.order + 1;
    states.set(name.text, state);
    if (entry.order === 'unreadable') continue;
    const twin = byOrder.get(state.order);
    if (twin)
      faults.push(
        faultAt(entry.order === 'missing' ? name : entry.order, 'repeated_order', repeated(state, twin)),
      );
    else byOrder.set(state.order, state);
  }
  return [...states.values()];
}

/** An entity starts in the state with the lowest order. */
export function unreachableStates(states: State[], { transitions }: WrittenProcess): Fault[] {
  const [start] = states.toSorted((a, b) => a.order - b.order);
  if (!start) return [];
  const names = new Set(states.map(({ name }) => name.text));
  // A misspelt state is a fault already, and should not make the meant one unreachable too.
  const meant = (name = ''): string => (names.has(name) ? name : (meantName(name, [...names]) ?? name));
  const exits = new Map<string, Set<string>>();
  for (const { from, to } of transitions) {
    const origin = meant(from?.text);
    if (to) exits.set(origin, (exits.get(origin) ?? new Set<string>()).add(meant(to.text)));
  }
  const reached = new Set([start.name.text]);
  for (const state of reached) for (const target of exits.get(state) ?? []) reached.add(target);
  return states
    .filter(({ name }) => !reached.has(name.text))
    .map(({ name }) =>
      faultAt(
        name,
        'unreachable_state',
        `The state ${name.text} is unreachable: no transitions lead to it from ${start.name.text}.`,
      ),
    );
}

function givenOrder(state: WrittenState | undefined): number | null {
  return typeof state?.order === 'object' ? Number(state.order.text) : null;
}

function repeated(state: State, twin: State): string {
  const cause = state.assumed || twin.assumed ? ' (one by the declaration sequence)' : '';
  return `Repeated order: ${twin.name.text} and ${state.name.text} both have order ${state.order}${cause}. Give each its own.`;
}
