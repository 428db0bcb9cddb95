import { InputError } from '../../config/input-error.ts';
import { nearestName, sameName } from '../../config/names.ts';
import { KNOWN_STATUSES, type KnownStatus, STATUS_NAMES } from '../../workflows/issue/status.ts';

/** By their keys in `--map`, where `blocked` is a status. */
const LABELS = {
  startLabel: 'start',
  blockedLabel: 'blocked',
  requiresPlan: 'requiresPlan',
  skipPlan: 'skipPlan',
} as const;
type LabelFlag = keyof typeof LABELS;
export type LabelKey = (typeof LABELS)[LabelFlag];
export const LABEL_KEYS: LabelKey[] = Object.values(LABELS);

/** The existing statuses and labels that `--map` names. */
export type Mappings = Partial<Record<KnownStatus, string>> & { labels?: Partial<Record<LabelKey, string>> };

const KEYS = [...KNOWN_STATUSES, ...(Object.keys(LABELS) as LabelFlag[])];

export function parseMappings(given: readonly string[]): Mappings {
  const mappings: Mappings = {};
  const seen = new Set<string>();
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
    if (seen.has(key)) throw new InputError(`--map names ${key} twice. Keep one.`);
    seen.add(key);
    if (isLabel(key)) mappings.labels = { ...mappings.labels, [LABELS[key]]: name };
    else mappings[key] = name;
  }
  return mappings;
}

function isLabel(key: string): key is LabelFlag {
  return key in LABELS;
}
