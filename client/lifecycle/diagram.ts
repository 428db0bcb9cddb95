import type { Lifecycle, Transition } from '../../workflows/lifecycle/lifecycle.ts';
import { asksNothing } from '../../workflows/lifecycle/predicate.ts';
import { printPredicate } from '../../workflows/lifecycle/print.ts';
import { table } from '../output.ts';

/** A lifecycle with the names that people know its states by. */
export interface Shown {
  lifecycle: Lifecycle;
  nameOf: (state: string) => string;
}

type Bundle = Omit<Transition, 'from'> & { from: string[] };

/** More arrows than this into one state would hide the path, so all but the one on the path are drawn as one. */
const MAX_ARROWS = 4;

export function asText({ lifecycle, nameOf }: Shown): string {
  const states = lifecycle.states.map(({ name, order }) => [String(order), nameOf(name), name]);
  const moves = bundles(lifecycle).map(({ from, to, role, evidence }) =>
    [
      `${from.map(nameOf).join(', ')} → ${nameOf(to)}`,
      `  by: ${role}`,
      ...(asksNothing(evidence) ? [] : [`  evidence: ${printPredicate(evidence)}`]),
    ].join('\n'),
  );
  return [table(['Order', 'Status', 'In config'], states), ...moves].join('\n\n');
}

export function asMermaid({ lifecycle, nameOf }: Shown): string {
  const order = lifecycle.states.map(({ name }) => name);
  const lines = order.map((name) => `${name}["${escape(nameOf(name))}"]`);
  for (const [index, { from, to, role, evidence }] of bundles(lifecycle).entries()) {
    const label = escape(asksNothing(evidence) ? role : `${role}: ${printPredicate(evidence)}`);
    const arrow = `${role === 'pawl' ? '-->' : '-.->'}|"${label}"| ${to}`;
    const isCrowd = from.length > MAX_ARROWS;
    const drawn = isCrowd ? from.filter((state) => order[order.indexOf(state) + 1] === to) : from;
    const grouped = from.filter((state) => !drawn.includes(state));
    lines.push(...drawn.map((state) => `${state} ${arrow}`));
    if (isCrowd)
      lines.push(`group${index}(["${escape(nameGroup(grouped.map(nameOf), order.map(nameOf)))}"]) ${arrow}`);
  }
  return ['flowchart TD', ...lines].join('\n  ');
}

function nameGroup(names: string[], all: string[]): string {
  const start = all.indexOf(names[0] ?? '');
  const isRun = names.every((name, index) => name === all[start + index]);
  return isRun ? `Any from ${names[0]} to ${names.at(-1)}` : names.join(', ');
}

/** Joins the moves that differ only in where they start. */
function bundles({ transitions }: Lifecycle): Bundle[] {
  const byRest = new Map<string, Bundle>();
  for (const { from, ...rest } of transitions) {
    const key = JSON.stringify(rest);
    byRest.set(key, { ...rest, from: [...(byRest.get(key)?.from ?? []), from] });
  }
  return [...byRest.values()];
}

function escape(text: string): string {
  return text.replaceAll(/["#<>&`|\n]/g, (character) => `#${character.codePointAt(0)};`);
}
