import type { LinearApi } from '../../activities/linear/api.ts';
import { createLabel } from '../../activities/linear/team-setup.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { sameName, shareName } from '../../config/names.ts';
import type { Draft } from './draft.ts';
import { LABEL_KEYS, type LabelKey, type Mappings } from './mappings.ts';
import type { Prompts } from './prompts.ts';
import type { Proposal } from './proposal.ts';
import type { ChosenTeam } from './teams.ts';

const MEANINGS: Record<LabelKey, string> = {
  start: 'Hands this issue to Pawl',
  blocked: 'Pawl needs a person. Its last comment says why',
  requiresPlan: 'Pawl plans this issue before it builds',
  skipPlan: 'Pawl builds this issue with no plan',
};

/** The labels that a board needs. On the simple one, those for planning work too, once a team makes them. */
export function labelKeysOf({ lifecycle }: Config): LabelKey[] {
  return lifecycle.board === 'simple' ? ['start', 'blocked'] : ['requiresPlan', 'skipPlan'];
}

/** A label has one name for all teams, so one that only some of them have is created in the others. */
export async function fitLabels(
  api: LinearApi,
  draft: Draft,
  teams: readonly ChosenTeam[],
  { labels: mapped = {} }: Mappings,
  ask: Prompts | null,
  { changes }: Proposal,
): Promise<void> {
  const existing = [...new Set(teams.flatMap(({ labels }) => labels))].toSorted();
  const isSimple = draft.config.lifecycle.board === 'simple';
  const keys = LABEL_KEYS.filter((key) => mapped[key] ?? labelKeysOf(draft.config).includes(key));
  for (const key of keys) {
    const { labels } = draft.config.linear;
    const free = existing.filter((name) => !shareName([name], Object.values(labels)));
    let name = labels[key];
    if (mapped[key] !== undefined) name = findLabel(existing, mapped[key]);
    // No label of a team's own is likely to mean Pawl.
    else if (ask && !isSimple && free.length > 0 && !shareName([name], existing)) {
      const choices = [{ value: name, label: `Create ${name}` }, ...free.map((value) => ({ value }))];
      name = await ask.one(`Which label means "${MEANINGS[key]}"?`, choices, name);
    }
    if (name !== labels[key]) draft.set(['linear', 'labels', key], name);
    for (const team of teams.filter((each) => !shareName([name], each.labels))) {
      const apply = (): Promise<void> =>
        createLabel(api, { teamId: team.id, name, description: MEANINGS[key] });
      changes.push({ lines: [`In ${team.key}, create the label ${name}`], apply });
    }
  }
  const { labels } = draft.config.linear;
  for (const key of keys) {
    const twin = (isSimple ? LABEL_KEYS : keys).find(
      (other) => other !== key && sameName(labels[key], labels[other]),
    );
    if (twin)
      throw new InputError(
        `${key} and ${twin} would both be "${labels[key]}". Each needs a label of its own.`,
      );
  }
}

function findLabel(existing: readonly string[], wanted: string): string {
  const found = existing.find((name) => sameName(name, wanted));
  if (found === undefined)
    throw new InputError(`There is no label "${wanted}". There are: ${existing.join(', ') || 'none'}.`);
  return found;
}
