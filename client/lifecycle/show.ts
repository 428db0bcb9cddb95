import { SIMPLE_STATUSES } from '../../activities/linear/directory.ts';
import { rulesOf } from '../../config/lifecycle/rules.ts';
import { configSchema, type Settings } from '../../config/schema.ts';
import { lifecycleInForce } from '../../workflows/issue/rules.ts';
import { isEntry, type Phase, simpleStatusFor, STATUS_NAMES } from '../../workflows/issue/status.ts';
import type { Lifecycle, Transition } from '../../workflows/lifecycle/lifecycle.ts';
import { asksNothing } from '../../workflows/lifecycle/predicate.ts';
import { printPredicate } from '../../workflows/lifecycle/print.ts';
import { plain, print, printJson, table } from '../output.ts';

export interface ShowOptions {
  format: 'text' | 'mermaid';
  json?: boolean;
}

/** A lifecycle with the names that people know its states by. */
interface Shown {
  lifecycle: Lifecycle;
  nameOf: (state: string) => string;
  /** On the simple board, what shows a phase. */
  pictureOf?: (state: string) => string;
}

type Bundle = Omit<Transition, 'from'> & { from: string[] };

/** More arrows than this into one state would hide the path, so all but the one on the path are drawn as one. */
const MAX_ARROWS = 4;

/** With no config, the built-in lifecycle. */
export function show(config: Settings | null, { format, json }: ShowOptions): void {
  const { lifecycle: settings, linear } = config ?? configSchema.parse({});
  const lifecycle = lifecycleInForce(rulesOf(settings));
  const isSimple = settings.board === 'simple';
  const pictureOf = isSimple ? (state: string): string => simplePicture(linear, state as Phase) : undefined;
  const names: Record<string, string> = {
    other: 'Any other status',
    ...STATUS_NAMES,
    ...(!isSimple && linear.statuses),
  };
  const nameOf = (state: string): string => names[state] ?? state;
  if (json) {
    return printJson({
      board: settings.board,
      states: lifecycle.states.map((state) => ({
        ...state,
        title: nameOf(state.name),
        shownAs: (pictureOf ?? nameOf)(state.name),
      })),
      transitions: lifecycle.transitions.map((move) => ({
        ...move,
        evidence: printPredicate(move.evidence),
      })),
      roles: settings.roles,
    });
  }
  if (format === 'mermaid') return print(asMermaid({ lifecycle, nameOf }));
  print(asText({ lifecycle, nameOf, pictureOf }));
  print(`\nengineering_review_waived is ${isSimple || !settings.engineeringReview}.`);
  for (const [role, members] of Object.entries(settings.roles))
    print(plain(`${role}: ${members.join(', ')}`));
}

function simplePicture({ labels, statuses }: Settings['linear'], phase: Phase): string {
  if (phase === 'other') return `Backlog, Canceled, or no label ${labels.start}`;
  const key = isEntry(phase) ? 'readyForBuild' : simpleStatusFor(phase);
  const name = statuses?.[key] ?? SIMPLE_STATUSES[key].name;
  return phase === 'blocked' ? `${name}, with the label ${labels.blocked}` : name;
}

function asText({ lifecycle, nameOf, pictureOf }: Shown): string {
  const states = lifecycle.states.map(({ name, order }) => [
    String(order),
    nameOf(name),
    name,
    ...(pictureOf ? [pictureOf(name)] : []),
  ]);
  const head = pictureOf ? ['Order', 'Phase', 'In config', 'Shown as'] : ['Order', 'Status', 'In config'];
  const moves = bundles(lifecycle).map(({ from, to, role, evidence }) =>
    [
      `${from.map(nameOf).join(', ')} → ${nameOf(to)}`,
      `  by: ${role}`,
      ...(asksNothing(evidence) ? [] : [`  evidence: ${printPredicate(evidence)}`]),
    ].join('\n'),
  );
  return [table(head, states), ...moves].join('\n\n');
}

function asMermaid({ lifecycle, nameOf }: Shown): string {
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
