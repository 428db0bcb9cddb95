const SAFE = { is_destructive: false, is_reversible: true } as const;
const LOSSY = { is_destructive: true, is_reversible: false } as const;

/** The one table of what each kind of edit takes and does. */
export const KINDS = {
  'insert-frontmatter': { anchor: false, text: true, effect: SAFE },
  'replace-link': { anchor: true, text: true, effect: SAFE },
  'remove-duplicate': { anchor: true, text: false, effect: SAFE },
  'move-to-archive': { anchor: false, text: false, effect: SAFE },
  'replace-text': { anchor: true, text: true, effect: LOSSY },
  'delete-range': { anchor: true, text: false, effect: LOSSY },
  rewrite: { anchor: false, text: true, effect: LOSSY },
} as const;

export type Kind = keyof typeof KINDS;
export type Tier = 'auto' | 'confirm';

export interface TierFacts {
  isInstructionFile: boolean;
  /** Config opts the file's folder in, and nothing links to the file. */
  isFreeToArchive: boolean;
}

export function safetyTier(kind: Kind, facts: TierFacts): Tier {
  const { is_destructive, is_reversible } = KINDS[kind].effect;
  if (is_destructive || !is_reversible || facts.isInstructionFile) return 'confirm';
  return kind === 'move-to-archive' && !facts.isFreeToArchive ? 'confirm' : 'auto';
}
