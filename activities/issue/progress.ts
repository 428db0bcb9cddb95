import { log } from '@temporalio/activity';
import type { IssueRef } from '../../workflows/issue/activities.ts';
import type { TurnResult } from '../../workflows/shared/agent-turn.ts';
import { openJournal } from '../agents/journal.ts';
import type { TurnRequest } from '../agents/turn.ts';
import { isBraked } from '../budget/brake.ts';
import { messageOf } from '../failures.ts';
import { editLinearComment, ensureLinearComment, isOwnComment } from '../linear/comments.ts';
import { fetchIssue } from '../linear/issues.ts';
import { whileTicking } from '../process/ticking.ts';
import type { IssueContext } from './context.ts';
import { spanOf } from './facts.ts';
import { endedComment, HEADING, workingComment } from './wording/progress.ts';

const KEPT_LINES = 5;

interface Place {
  issue: IssueRef;
  /** The stay in a status that the turn belongs to. */
  span: string;
}

/** Runs a turn and, if it is long, keeps one comment on the issue that says what the agent is doing. */
export async function withProgress<T extends TurnResult>(
  context: IssueContext,
  place: Place,
  request: TurnRequest,
  run: (request: TurnRequest) => Promise<T>,
): Promise<T> {
  const { config } = context;
  const thread = await openJournal(config.dataDir).readThread(request.threadId);
  // An earlier try may have left the comment open.
  const isRetry = thread?.turnKeys.includes(request.key) ?? false;
  const comment = new ProgressComment(context, place, `${request.key}:progress`);
  const since = Date.now();
  let lines: string[] = [];
  const onActivity = (line: string): void => {
    if (line !== lines.at(-1)) lines = [...lines, line].slice(-KEPT_LINES);
  };

  try {
    const turn = await whileTicking(
      config.waits.progress,
      () => comment.show(workingComment(place.issue, { since, now: Date.now(), lines })),
      () => run({ ...request, onActivity }),
    );
    if (comment.mayExist || isRetry) await comment.edit(endedComment(place.issue, turn.outcome));
    return turn;
  } catch (error) {
    if (comment.mayExist || (isRetry && !isBraked(error)))
      await comment.edit(endedComment(place.issue, 'interrupted'));
    throw error;
  }
}

export function isProgress({ id, body }: { id: string; body: string }): boolean {
  return isOwnComment(id) && body.startsWith(HEADING);
}

/** It never throws: progress is a courtesy, and no turn should fail for it. */
class ProgressComment {
  mayExist = false;
  readonly #context: IssueContext;
  readonly #place: Place;
  readonly #key: string;
  #wasSeen = false;

  constructor(context: IssueContext, place: Place, key: string) {
    this.#context = context;
    this.#place = place;
    this.#key = key;
  }

  /** Once it has been seen it is only edited, so one that a person deletes does not come back. */
  show(text: string): Promise<void> {
    const { linear } = this.#context;
    const key = this.#key;
    return this.#write(text, async (body) => {
      this.mayExist = true;
      if (!(await editLinearComment(linear, { key, body })) && !this.#wasSeen)
        await ensureLinearComment(linear, { issueId: this.#place.issue.id, key, body });
      this.#wasSeen = true;
    });
  }

  edit(text: string): Promise<void> {
    return this.#write(text, (body) => editLinearComment(this.#context.linear, { key: this.#key, body }));
  }

  async #write(text: string, send: (body: string) => Promise<unknown>): Promise<void> {
    const { linear, redactor } = this.#context;
    try {
      const issue = await fetchIssue(linear, this.#place.issue.id);
      const isUnmoved = issue?.archivedAt === null && spanOf(issue) === this.#place.span;
      if (isUnmoved) await send(redactor.redact(text));
    } catch (error) {
      log.warn('Could not write the progress comment', { cause: messageOf(error) });
    }
  }
}
