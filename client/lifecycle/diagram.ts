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

/** More arrows than this into one state would hide the path, so they are drawn as one. */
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
  const lines = lifecycle.states.map(({ name }) => `${name}["${escape(nameOf(name))}"]`);
  for (const [index, { from, to, role, evidence }] of bundles(lifecycle).entries()) {
    const label = escape(asksNothing(evidence) ? role : `${role}: ${printPredicate(evidence)}`);
    const arrow = `${role === 'pawl' ? '-->' : '-.->'}|"${label}"| ${to}`;
    if (from.length <= MAX_ARROWS) lines.push(...from.map((state) => `${state} ${arrow}`));
    else lines.push(`group${index}(["${escape(from.map(nameOf).join(', '))}"]) ${arrow}`);
  }
  return ['flowchart TD', ...lines].join('\n  ');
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
