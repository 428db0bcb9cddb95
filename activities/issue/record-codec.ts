import { z } from 'zod';
import { sameName } from '../../config/names.ts';
import { branchName } from '../../workflows/issue/decide/attempt.ts';
import type { Builder } from '../../workflows/issue/lineage.ts';
import { type IssueRecord, newRecord } from '../../workflows/issue/record.ts';
import { isMerged } from '../../workflows/issue/status.ts';
import { listPullRequests } from '../github/pull-requests.ts';
import { ensureLinearComment } from '../linear/comments.ts';
import { type AttachmentInput, type LinearIssue, type ListedIssue, ownAttachment } from '../linear/issues.ts';
import { RECORD_URL_SUFFIX } from '../linear/operations.ts';
import type { Signer } from '../secrets/signer.ts';
import { jsonIn } from '../storage/json.ts';
import type { IssueContext } from './context.ts';
import { encodeMoveLog, type LoggedMove } from './move-log.ts';
import { anyRecord, recordSchema } from './record-schema.ts';

type Stored = IssueRecord | 'unreadable' | null;
type Recorded = Pick<ListedIssue, 'id' | 'records'>;
type Reader = Pick<IssueContext, 'signer' | 'installation'>;
type Metadata = Record<string, unknown>;

/** The keys that Pawl believes. Each has its signature beside it, so an edit of one leaves the other standing. */
type SignedKey = 'pawl_record' | 'pawl_moves';

const EDITED = `## Record restored

The data in this issue's "Pawl" attachment lacked Pawl's signature, so it granted nothing, and Pawl has written it anew. Someone edited it, or it is from before a change of Pawl's signing key. An approval that is given in the usual way still counts.`;

/** Enough to tell whose the issue is. Of a record that this Pawl did not sign, only `whereabouts` come back. */
export function readRecord(reader: Reader, issue: Recorded): Stored {
  const signed = signedRecord(reader.signer, issue);
  if (signed !== null) return signed;
  const claimed = parse(ownAttachment(issue)?.metadata);
  if (claimed === null || claimed === 'unreadable') return claimed;
  // An edit must not pass the issue to anyone, not even away from Pawl.
  return claimed.owner !== reader.installation && isEdited(reader, issue)
    ? 'unreadable'
    : whereabouts(claimed);
}

/**
 * The record that a workflow may act on. One that remembers the issue keeps its own copy over an unsigned one. One that
 * does not is given the pull request, if GitHub shows that it is this issue's, and hands that over again.
 */
export async function believedRecord(context: IssueContext, issue: LinearIssue): Promise<Stored> {
  const read = readRecord(context, issue);
  if (read === null || read === 'unreadable' || signedRecord(context.signer, issue) !== null) return read;
  const { config, github } = context;
  const record = { ...read, board: config.lifecycle.board };
  const repo = config.repos.find((each) => sameName(each.repo, record.repo ?? ''))?.repo ?? null;
  const branch = repo && record.branch && isBranchOf(issue, record.branch) ? record.branch : null;
  // Anyone can make a record look like another installation's, so a take-over gets no more of it than this.
  const unconfirmed = isEdited(context, issue) ? null : { ...record, repo, branch, pullRequest: null };
  if (!repo || !branch) return unconfirmed;
  const filter = { head: `${repo.split('/')[0]}:${branch}`, state: 'all' };
  for await (const { number, html_url: url, merged_at: mergedAt } of listPullRequests(github, repo, filter)) {
    const phase = mergedAt !== null && isMerged(record.phase) ? record.phase : 'pmReview';
    return { ...record, phase, repo, pullRequest: { number, url } };
  }
  return unconfirmed;
}

/** As `recordAttachment`, and it first says on the issue that an edit is being undone. */
export async function replacingRecord(
  context: IssueContext,
  issue: LinearIssue,
  record: IssueRecord,
  move?: LoggedMove,
): Promise<AttachmentInput> {
  if (isEdited(context, issue)) {
    const key = JSON.stringify([issue.id, 'edited', ownAttachment(issue)?.metadata.pawl_record]);
    await ensureLinearComment(context.linear, { issueId: issue.id, key, body: EDITED });
  }
  return recordAttachment(context, issue, record, move);
}

/** Metadata holds only strings and numbers, and may be merged or replaced, so the record is one key, written whole. */
export function recordAttachment(
  { signer }: { signer: Signer },
  issue: Pick<LinearIssue, 'id' | 'url' | 'records'>,
  record: IssueRecord,
  move?: LoggedMove,
): AttachmentInput {
  const work = record.pullRequest ? `${record.repo}#${record.pullRequest.number}` : record.repo;
  return {
    issueId: issue.id,
    // Linear upserts on the URL, and an issue's own URL changes with its title and team.
    url: ownAttachment(issue)?.url ?? `${issue.url}${RECORD_URL_SUFFIX}`,
    title: 'Pawl',
    subtitle: [work, `attempt ${record.attempt}`].filter(Boolean).join(', '),
    metadata: {
      ...lineageFields(record.builder),
      pawl_issue: issue.id,
      ...signedField(signer, issue, 'pawl_record', JSON.stringify(recordSchema.parse(record))),
      ...signedField(
        signer,
        issue,
        'pawl_moves',
        encodeMoveLog(onlySigned(signer, issue, 'pawl_moves'), move),
      ),
    },
  };
}

/** For the upgrade alone: this installation's record as Pawl 0.1 left it, now signed. Null if it is anything else. */
export function adoptedAttachment({ signer, installation }: Reader, issue: Recorded): AttachmentInput | null {
  const own = ownAttachment(issue);
  const record = own && isOfVersion1(own.metadata) ? parse(own.metadata) : null;
  if (record === null || record === 'unreadable' || record.owner !== installation) return null;
  if (signedRecord(signer, issue) !== null) return null;
  const upgraded = { ...record, upgradedAt: new Date().toISOString() };
  const attachment = recordAttachment({ signer }, { ...issue, url: '' }, upgraded);
  const moves = signedField(signer, issue, 'pawl_moves', encodeMoveLog(issue));
  return { ...attachment, metadata: { ...attachment.metadata, ...moves } };
}

/** For the audit. The upgrade signs only open issues, so what Pawl 0.1 left on a closed one is read as it stands. */
export function auditedRecord<I extends Recorded>(
  { signer }: { signer: Signer },
  issue: I,
  isClosed: boolean,
): { record: Stored; withLog: I } {
  const metadata = ownAttachment(issue)?.metadata;
  if (isClosed && metadata && isOfVersion1(metadata)) return { record: parse(metadata), withLog: issue };
  const record = signedRecord(signer, issue) ?? (parse(metadata) && 'unreadable');
  return { record, withLog: onlySigned(signer, issue, 'pawl_moves') };
}

/** Anyone can add an attachment with an older copy, so the latest counts. */
function signedRecord(signer: Signer, issue: Recorded): Stored {
  const copies = onlySigned(signer, issue, 'pawl_record').records.map(({ metadata }) => parse(metadata));
  const serialOf = (copy: Stored): number =>
    copy === null || copy === 'unreadable' ? Number.MAX_SAFE_INTEGER : copy.serial;
  return copies.toSorted((a, b) => serialOf(b) - serialOf(a))[0] ?? null;
}

/** Another installation may have another key, or none yet. Its record is not ours to judge. */
function isEdited({ signer, installation }: Reader, issue: Recorded): boolean {
  const metadata = ownAttachment(issue)?.metadata;
  const claimed = parse(metadata);
  if (!metadata || claimed === null || signedRecord(signer, issue) !== null) return false;
  if (claimed === 'unreadable' || claimed.owner === installation) return true;
  const signature = metadata.pawl_record_signature;
  return typeof signature === 'string' ? signature.startsWith(`${signer.id}.`) : !isOfVersion1(metadata);
}

/** Where the work is, with no plan, validation, handoff, approval or Builder. Its serial is below any saved one's. */
function whereabouts({ owner, phase, attempt, repo, branch, pullRequest }: IssueRecord): IssueRecord {
  const known = pullRequest === null || isMerged(phase) ? phase : 'pmReview';
  return { ...newRecord(owner, known), attempt, repo, branch, pullRequest };
}

/** By the id's part alone, since the prefix, the team and the title may all have changed since. */
function isBranchOf({ id }: LinearIssue, branch: string): boolean {
  return branch.includes(`-${branchName({ id, key: '', title: '' }, '', 1)}`);
}

function onlySigned<I extends Recorded>(signer: Signer, issue: I, key: SignedKey): I {
  const isSigned = ({ metadata }: { metadata: Metadata }): boolean =>
    signer.verify(metadata[`${key}_signature`], [key, issue.id, metadata[key]]);
  return { ...issue, records: issue.records.filter(isSigned) };
}

function signedField(signer: Signer, { id }: Recorded, key: SignedKey, text: string): Record<string, string> {
  return { [key]: text, [`${key}_signature`]: signer.sign([key, id, text]) };
}

function isOfVersion1({ pawl_record: text, pawl_record_signature: signature }: Metadata): boolean {
  const version1 = z.object({ version: z.literal(1) });
  return signature === undefined && typeof text === 'string' && version1.safeParse(jsonIn(text)).success;
}

function parse(metadata: Metadata | undefined): Stored {
  const text = metadata?.pawl_record;
  if (text === undefined) return null;
  return anyRecord.safeParse(typeof text === 'string' ? jsonIn(text) : null).data ?? 'unreadable';
}

/** The lineage as plain metadata keys, under the names that other tools know it by. */
function lineageFields(builder: Builder): Record<string, string | number> {
  const isCursor = builder.provider === 'cursor';
  const fields = {
    builder_agent_id: builder.agentId,
    builder_thread_generation:
      builder.agentId === null && builder.replaces === null ? null : builder.generation,
    builder_thread_action: builder.action,
    builder_origin_run_id: builder.originRunId,
    builder_thread_idempotency_key: builder.lastTurnKey,
    previous_builder_agent_id: builder.replaces?.agentId ?? null,
    builder_thread_replacement_reason: builder.replaces?.reason ?? null,
    cursor_agent_id: isCursor ? builder.agentId : null,
    cursor_run_id: isCursor ? builder.lastRunId : null,
  };
  return Object.fromEntries(
    Object.entries(fields).flatMap(([key, value]) => (value === null ? [] : [[key, value]])),
  );
}
