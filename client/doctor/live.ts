import { randomBytes, randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isPermanent, messageOf } from '../../activities/failures.ts';
import { MAX_LOG_LENGTH } from '../../activities/issue/move-log.ts';
import type { LinearApi } from '../../activities/linear/api.ts';
import { commentIdFor, ensureLinearComment, readDiscussion } from '../../activities/linear/comments.ts';
import {
  fetchIssue,
  isClosedType,
  type LinearIssue,
  ownAttachment,
  saveAttachment,
} from '../../activities/linear/issues.ts';
import { setStatus } from '../../activities/linear/new-issues.ts';
import { deleteAttachment, deleteComment, listAttachmentsAt } from '../../activities/linear/probes.ts';
import { listStatuses } from '../../activities/linear/team-setup.ts';
import { sectionOf } from '../../activities/markdown/sections.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { sameName, shareName } from '../../config/names.ts';
import { statusNames } from '../setup/status-fit.ts';
import { type Check, fail, type Finding, ok, run, skipped, type Verdict, warn } from './finding.ts';

/** A full move log, and a record well beyond that of a long-lived issue. */
const RECORD_CHARS = MAX_LOG_LENGTH + 16_000;
const REPORT = "Do not run Pawl on this workspace yet, and send this line to Pawl's maintainers.";

const SAMPLE = {
  markdown: '## Target repo\n\nacme/snake_case.js\n\n## Files\n\n- `docs/read_me.md` [new]\n- 2 * 3 ~ a_b',
  sections: [['acme/snake_case.js'], ['docs/read_me.md [new]', '2 * 3 ~ a_b']],
};

export interface Scratch {
  issue: LinearIssue;
  /** The names of the statuses that mean something to Pawl in its team. */
  reserved: string[];
}

/** Refuses an issue on which the trials could start or disturb work. */
export async function openScratch(api: LinearApi, config: Config, key: string): Promise<Scratch> {
  const issue = await fetchIssue(api, key);
  const fix = 'Create a scratch issue in Backlog, and name that.';
  if (issue === null) throw new InputError(`Linear has no issue ${key}. ${fix}`);
  const index = config.linear.teams.findIndex((team) => sameName(team.key, issue.team.key));
  // On the simple board no status means anything without the label.
  const isSimple = config.lifecycle.board === 'simple';
  const reserved = isSimple ? [] : Object.values(statusNames(config, index));
  const { start } = config.linear.labels;
  if (
    isSimple &&
    shareName(
      [start],
      issue.labels.map(({ name }) => name),
    )
  )
    throw new InputError(`${key} has the label ${start}. ${fix}`);
  if (ownAttachment(issue)) throw new InputError(`Pawl has worked on ${key}. ${fix}`);
  if (shareName([issue.state.name], reserved) || isClosedType(issue.state.type) || issue.archivedAt)
    throw new InputError(`${key} is ${issue.archivedAt ? 'archived' : `in ${issue.state.name}`}. ${fix}`);
  return { issue, reserved };
}

/** Tries what Linear does not document. Each trial takes back what it wrote, whatever its end. */
export async function tryAssumptions(api: LinearApi, scratch: Scratch): Promise<Finding[]> {
  const { issue } = scratch;
  const attempt = (check: Check, trial: () => Promise<Verdict>): Promise<Finding> =>
    run(check, issue.identifier, () =>
      trial().catch((error: unknown) => {
        if (!isPermanent(error)) throw error;
        return fail(messageOf(error), `See with --deep that the key may write. If it may: ${REPORT}`);
      }),
    );
  return [
    await attempt('repeated_comment', () => repeatedComment(api, issue)),
    await attempt('record_size', () => recordSize(api, issue)),
    await attempt('short_spans', () => shortSpans(api, scratch)),
    await attempt('markdown', () => markdown(api, issue)),
  ];
}

/** Posts a comment so many times under one key, and returns each new body that the issue then has. */
async function posted(
  api: LinearApi,
  { id: issueId }: LinearIssue,
  body: string,
  times: number,
): Promise<string[]> {
  const key = `doctor:${randomUUID()}`;
  const before = new Set((await readDiscussion(api, issueId)).comments.map(({ id }) => id));
  const ours = new Set([commentIdFor(key)]);
  try {
    for (let time = 0; time < times; time++) await ensureLinearComment(api, { issueId, key, body });
    const { comments } = await readDiscussion(api, issueId);
    const added = comments.filter(
      (each) => ours.has(each.id) || (!before.has(each.id) && each.body === body),
    );
    for (const { id } of added) ours.add(id);
    return added.map((comment) => comment.body);
  } finally {
    for (const id of ours) await deleteComment(api, id);
  }
}

async function repeatedComment(api: LinearApi, issue: LinearIssue): Promise<Verdict> {
  const { length } = await posted(api, issue, 'A trial by pawl doctor', 2);
  return length === 1
    ? ok('A comment that is sent twice with one id appears once.')
    : fail(`A comment that was sent twice with one id appeared ${length} times.`, REPORT);
}

async function markdown(api: LinearApi, issue: LinearIssue): Promise<Verdict> {
  const [body = ''] = await posted(api, issue, SAMPLE.markdown, 1);
  const read = [/target repo/, /files/].map((title) => sectionOf(body, title));
  if (!isDeepStrictEqual(read, SAMPLE.sections))
    return fail(`Pawl misreads the Markdown that Linear gives back: ${JSON.stringify(body)}`, REPORT);
  return ok(
    body === SAMPLE.markdown
      ? 'Linear keeps Markdown as it is sent.'
      : 'Linear rewrites Markdown, and Pawl reads it right.',
  );
}

async function recordSize(api: LinearApi, { id: issueId, url: issueUrl }: LinearIssue): Promise<Verdict> {
  const url = `${issueUrl}#pawl-doctor`;
  const filler = randomBytes(RECORD_CHARS / 2).toString('hex');
  const metadata = { pawl_moves: filler.slice(0, MAX_LOG_LENGTH), pawl_record: filler.slice(MAX_LOG_LENGTH) };
  try {
    for (const each of [{ pawl_record: 'first' }, metadata])
      await saveAttachment(api, { issueId, url, title: 'pawl doctor', subtitle: 'A trial', metadata: each });
    const stored = (await listAttachmentsAt(api, issueId, url)).map((each) => each.metadata);
    if (stored.length !== 1)
      return fail(`A record that was saved twice is there ${stored.length} times.`, REPORT);
    const size = `A record of ${RECORD_CHARS.toLocaleString('en')} characters`;
    return Object.entries(metadata).every(([key, value]) => stored[0]?.[key] === value)
      ? ok(`${size} replaces the last one, and comes back whole.`)
      : fail(`${size} does not come back as it was saved.`, REPORT);
  } finally {
    for (const { id } of await listAttachmentsAt(api, issueId, url)) await deleteAttachment(api, id);
  }
}

async function shortSpans(api: LinearApi, { issue, reserved }: Scratch): Promise<Verdict> {
  const others = (await listStatuses(api, issue.team.id)).filter(
    ({ id, name, type }) =>
      id !== issue.state.id && !shareName([name], reserved) && !isClosedType(type) && type !== 'triage',
  );
  const [detour] = others;
  if (!detour) return skipped('It needs a second open status that means nothing to Pawl.');
  try {
    await setStatus(api, issue.id, detour.id);
  } finally {
    await setStatus(api, issue.id, issue.state.id);
  }
  const spansOf = (read: LinearIssue | null): LinearIssue['firstSpans'] =>
    read ? [...read.firstSpans, ...read.lastSpans] : [];
  const old = new Set(spansOf(issue).map(({ id }) => id));
  const isKept = spansOf(await fetchIssue(api, issue.id)).some(
    ({ id, stateId }) => !old.has(id) && stateId === detour.id,
  );
  if (isKept) return ok('Linear remembers even a moment in a status.');
  return warn(
    `Linear forgot a moment in ${detour.name}, so by polling Pawl can miss a quick pass through Engineering Review, and send the issue back.`,
    'Register webhooks with `pawl init --webhook-url URL`, or leave an issue in each review status for a while.',
  );
}
