import { newRecord, withHandoff } from '../../workflows/issue/record.ts';
import type { IssueOrder, RunIssue, RunPullRequest } from '../../workflows/runs/issue.ts';
import { startOf } from '../agents/excerpt.ts';
import { repoSettings } from '../issue/context.ts';
import { MAX_BODY_LENGTH, post } from '../issue/post.ts';
import { recordAttachment } from '../issue/record-codec.ts';
import { runHandoffComment } from '../issue/wording/comments.ts';
import { connectLinear } from '../linear/api.ts';
import { readDirectory } from '../linear/directory.ts';
import { moveIssue } from '../linear/issues.ts';
import { ensureIssue } from '../linear/new-issues.ts';
import { code, paragraphs } from '../markdown/quote.ts';
import { findSigner } from '../secrets/signer.ts';
import { stableUuid } from '../storage/stable-id.ts';
import type { RunContext } from './context.ts';
import { hasMoved, placementIn } from './filing.ts';

const LOW_PRIORITY = 4;

/** What a run has to show. */
export interface RunWork {
  runId: string;
  repo: string;
  branch: string;
  head: string;
  pullRequest: RunPullRequest;
  title: string;
  report: string;
}

/** One issue for a pull request, ever. It starts in the backlog, so that it enters PM Review with its record and after its handoff. */
export async function ensureRunIssue(
  { config, redactor }: RunContext,
  order: IssueOrder,
  work: RunWork,
): Promise<RunIssue> {
  const { repo } = repoSettings(config, work.repo);
  const {
    branch,
    head,
    pullRequest: { number, url },
  } = work;
  const api = connectLinear(config, redactor);
  const directory = await readDirectory(api, config);
  const { backlogId, readyId, ...placement } = await placementIn(
    api,
    config,
    directory,
    order.team,
    'pmReview',
  );

  const id = stableUuid(JSON.stringify(['run', repo.toLowerCase(), number]));
  const description = paragraphs(
    `The run ${code(work.runId)} opened ${url} for review.`,
    '## Target repo',
    repo,
    work.report,
  );
  const issue = await ensureIssue(api, {
    id,
    stateId: backlogId,
    ...placement,
    priority: LOW_PRIORITY,
    title: redactor.redact(work.title),
    description: startOf(redactor.redact(description), MAX_BODY_LENGTH),
  });
  const filed = { key: issue.identifier, url: issue.url };
  // The issue workflow also hands over any later push.
  if (hasMoved(issue, backlogId)) return filed;

  // `validated` stays null, since a run need not have used the repo's `validate`. The merge then wants checks, or runs it.
  const opened = {
    ...newRecord(order.installation, 'pmReview'),
    board: config.lifecycle.board,
    repo,
    branch,
    pullRequest: { number, url },
  };
  const comment = await post(
    { config, redactor, linear: api, directory },
    { issue: { id, key: filed.key }, key: `${id}:filed:${head}` },
    (audience) => runHandoffComment(opened, head, audience),
  );
  const record = withHandoff(opened, { sha: head, revision: null }, comment);
  await moveIssue(api, {
    id,
    stateId: readyId,
    record: recordAttachment(
      { signer: await findSigner(config) },
      { id, url: issue.url, records: [] },
      record,
    ),
    planIds: [],
  });
  return filed;
}
