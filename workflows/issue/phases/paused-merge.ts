import { awaitRelease, restraintIn } from '../../brake/wait.ts';
import { Overtaken } from '../interruptions.ts';
import type { Issue } from '../issue.ts';

/** If the pause turns a merge away, this waits it out. All that the merge stood on is then judged again. */
export async function unlessPaused<T>(issue: Issue, merge: Promise<T>): Promise<T> {
  try {
    return await merge;
  } catch (error) {
    const restraint = restraintIn(error);
    if (restraint === null) throw error;
    issue.showRestraint(restraint);
    // A pause neither uses up the wait for checks nor is a failure to get on.
    issue.note({ mergingSince: null });
    issue.observer.memory.turnsInPlace = 0;
    await issue.attend(() => awaitRelease('merge'));
    throw new Overtaken();
  }
}
