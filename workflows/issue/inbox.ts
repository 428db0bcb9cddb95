import type { Wait } from './decide/decision.ts';
import type { Hint } from './messages.ts';
import type { Details, Snapshot } from './snapshot.ts';
import type { Store } from './state.ts';

type Known = Pick<Snapshot, 'version' | 'issue' | 'pullRequest'>;

const MAX_HINTS = 50;

/** Keeps what a hint tells that a read might not, and then adds it to the inbox. */
export function takeHint(store: Store, inbox: Inbox, hint: Hint): void {
  if (hint.about === 'issue' && hint.entered) store.apply({ type: 'moved', entry: hint.entered });
  if (hint.about === 'words') store.apply({ type: 'saidOnPull' });
  inbox.add(hint.about === 'words' ? { about: 'checks' } : hint);
}

/** The hints that have come, each with its number, so that a snapshot can tell which are later than it is. */
export class Inbox {
  version = 0;
  #hints: { hint: Hint; number: number }[] = [];

  get isEmpty(): boolean {
    return this.#hints.length === 0;
  }

  add(hint: Hint): void {
    const others = this.#hints.filter((other) => JSON.stringify(other.hint) !== JSON.stringify(hint));
    const number = ++this.version;
    this.#hints =
      others.length < MAX_HINTS ? [...others, { hint, number }] : [{ hint: { about: 'anything' }, number }];
  }

  /** A read that began at this version has made the hints until then needless. */
  forget(version: number): void {
    this.#hints = this.#hints.filter(({ number }) => number > version);
  }

  hasNews(known: Known, about?: 'issue' | 'pullRequest'): boolean {
    return this.#since(known.version).some(
      (hint) =>
        ([undefined, hint.about === 'feedback' ? 'issue' : hint.about].includes(about) &&
          isNews(hint, known)) ||
        hint.about === 'anything',
    );
  }

  /** What has come that this wait is for, besides news. */
  answerTo({ wakeOn = [], branch }: Wait, { detailsVersion }: Snapshot): Details['wokenBy'] {
    const hints = this.#since(detailsVersion);
    const last = hints.findLast((hint) => hint.about === 'branch' && hint.reason === branch?.reason);
    if (branch && last?.about === 'branch') {
      const isFixed = branch.failed?.some((name) => last.failed?.includes(name) === false);
      if (last.tip !== branch.tip || isFixed) return 'branch';
    }
    return wakeOn.find((kind) => hints.some(({ about }) => about === kind));
  }

  #since(version: number): Hint[] {
    return this.#hints.filter(({ number }) => number > version).map(({ hint }) => hint);
  }
}

/**
 * Whether a hint tells of something that the last read did not show. Pawl's own writes, and events that come
 * twice or late, do not: so they cost nothing, whoever the event names as its author.
 */
export function isNews(hint: Hint, { issue, pullRequest }: Omit<Known, 'version'>): boolean {
  switch (hint.about) {
    case 'issue':
      if (hint.openBlockers !== undefined && hint.openBlockers !== issue.openBlockers.length) return true;
      if (hint.updatedAt === issue.updatedAt) return (hint.entered?.status ?? issue.status) !== issue.status;
      return hint.updatedAt > issue.updatedAt;
    case 'feedback':
      return (hint.at ?? '') > (issue.lastCommentAt ?? '');
    case 'pullRequest':
      return pullRequest !== null && (hint.state !== pullRequest.state || hint.head !== pullRequest.head);
    default:
      return hint.about === 'anything';
  }
}
