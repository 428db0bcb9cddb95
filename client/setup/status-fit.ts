import { isClosedType } from '../../activities/linear/issues.ts';
import { optionalStatuses } from '../../activities/linear/directory.ts';
import type { ListedStatus } from '../../activities/linear/team-setup.ts';
import type { Config } from '../../config/load.ts';
import { sameName } from '../../config/names.ts';
import { KNOWN_STATUSES, type KnownStatus, STATUS_NAMES } from '../../workflows/issue/status.ts';

export function statusNames({ linear }: Config, teamIndex: number): Record<KnownStatus, string> {
  return { ...STATUS_NAMES, ...linear.statuses, ...linear.teams[teamIndex]?.statuses };
}

export function missingStatuses(
  config: Config,
  teamIndex: number,
  real: readonly ListedStatus[],
): KnownStatus[] {
  const [names, optional] = [statusNames(config, teamIndex), optionalStatuses(config)];
  return KNOWN_STATUSES.filter(
    (status) => !optional.includes(status) && !real.some(({ name }) => sameName(name, names[status])),
  );
}

/** Why a status of this type cannot play this part, or null. Pawl goes by the type to tell if a blocker is done. */
export function misfitOf(status: KnownStatus, { name, type }: ListedStatus): string | null {
  if (status === 'merged')
    return type === 'completed'
      ? null
      : `"${name}" is not a completed status, so a merged issue would go on blocking others.`;
  if (!isClosedType(type) || (status === 'mergedToDev' && type === 'completed')) return null;
  return `"${name}" is a ${type} status, so an issue in it would count as finished.`;
}
