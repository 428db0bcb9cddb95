import { InputError } from '../../config/input-error.ts';
import { nearestName, sameName } from '../../config/names.ts';
import { KNOWN_STATUSES, type KnownStatus, STATUS_NAMES } from '../../workflows/issue/status.ts';

export const LABEL_KEYS = ['requiresPlan', 'skipPlan'] as const;
export type LabelKey = (typeof LABEL_KEYS)[number];

/** The existing statuses and labels that `--map` names. */
export type Mappings = Partial<Record<KnownStatus | LabelKey, string>>;

const KEYS = [...KNOWN_STATUSES, ...LABEL_KEYS];

export function parseMappings(given: readonly string[]): Mappings {
  const mappings: Mappings = {};
  for (const pair of given) {
    const [, left = '', name = ''] = /^(.+?)=\s*(\S.*?)\s*$/.exec(pair) ?? [];
    if (name === '')
      throw new InputError(`--map ${pair} must be key=name, such as --map "pmReview=In Review".`);
    const key =
      KEYS.find((each) => sameName(each, left.replaceAll('-', ''))) ??
      KNOWN_STATUSES.find((status) => sameName(STATUS_NAMES[status], left));
    if (key === undefined) {
      const near = nearestName(left, KEYS);
      throw new InputError(
        `--map has no key ${left}. ${near ? `Did you mean ${near}?` : `The keys are: ${KEYS.join(', ')}.`}`,
      );
    }
    if (mappings[key] !== undefined) throw new InputError(`--map names ${key} twice. Keep one.`);
    mappings[key] = name;
  }
  return mappings;
}
