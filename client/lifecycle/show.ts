import { rulesOf } from '../../config/lifecycle/rules.ts';
import { configSchema, type Settings } from '../../config/schema.ts';
import { lifecycleInForce } from '../../workflows/issue/rules.ts';
import { STATUS_NAMES } from '../../workflows/issue/status.ts';
import { printPredicate } from '../../workflows/lifecycle/print.ts';
import { plain, print, printJson } from '../output.ts';
import { asMermaid, asText } from './diagram.ts';

export interface ShowOptions {
  format: 'text' | 'mermaid';
  json?: boolean;
}

/** With no config, the built-in lifecycle. */
export function show(config: Settings | null, { format, json }: ShowOptions): void {
  const { lifecycle: settings, linear } = config ?? configSchema.parse({});
  const lifecycle = lifecycleInForce(rulesOf(settings));
  const names: Record<string, string> = { other: 'Any other status', ...STATUS_NAMES, ...linear.statuses };
  const nameOf = (state: string): string => names[state] ?? state;
  if (json) {
    return printJson({
      states: lifecycle.states.map((state) => ({ ...state, title: nameOf(state.name) })),
      transitions: lifecycle.transitions.map((move) => ({
        ...move,
        evidence: printPredicate(move.evidence),
      })),
      roles: settings.roles,
    });
  }
  if (format === 'mermaid') return print(asMermaid({ lifecycle, nameOf }));
  print(asText({ lifecycle, nameOf }));
  print(`\nengineering_review_waived is ${!settings.engineeringReview}.`);
  for (const [role, members] of Object.entries(settings.roles))
    print(plain(`${role}: ${members.join(', ')}`));
}
