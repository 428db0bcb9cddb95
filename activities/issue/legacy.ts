import { sameName, shareName } from '../../config/names.ts';
import { parseRepoName } from '../../config/repo-name.ts';
import { branch as branchSchema } from '../../config/values.ts';
import {
  type Builder,
  NO_BUILDER,
  REPLACEMENT_REASONS,
  replacementFor,
  THREAD_ACTIONS,
} from '../../workflows/issue/lineage.ts';
import { type IssueRecord, newRecord } from '../../workflows/issue/record.ts';
import type { Status } from '../../workflows/issue/status.ts';
import type { Discussion } from '../linear/comments.ts';
import type { IssueContext, Services } from './context.ts';

type Marker = Record<string, string>;

const MARKER = /<!--\s*harness-orchestrator-v1[ \t]*\n([^]*?)-->/g;

/** In these a person has asked for more work, so the tool that built the pull request is not in the midst of any. */
export function mayBeInherited({ config }: Pick<Services, 'config'>, status: Status): boolean {
  return config.legacy.authors.length > 0 && (status === 'needsRevision' || status === 'readyToMerge');
}

/** The record for an issue that p-dev-harness took as far as a pull request, from the markers in its comments. */
export function inheritedRecord(
  { config, installation }: Pick<IssueContext, 'config' | 'installation'>,
  { comments }: Pick<Discussion, 'comments'>,
): IssueRecord | null {
  const marked = comments
    // Anyone can take a name, so only an id or an email counts.
    .filter(({ authorId, authorEmail }) =>
      shareName(config.legacy.authors, [authorId ?? '', authorEmail ?? '']),
    )
    .flatMap(({ body, at }) => markersIn(body).map((marker) => ({ marker, at })));
  const last = marked.findLast(({ marker }) => marker.pr_url);
  const url = last?.marker.pr_url ?? '';
  const repo = config.repos.find((candidate) => sameName(candidate.repo, parseRepoName(url) ?? ''))?.repo;
  const number = Number(/\/pull\/(\d{1,9})\b/.exec(url)?.[1]);
  const branch = branchSchema.safeParse(marked.findLast(({ marker }) => marker.branch)?.marker.branch).data;
  if (!last || !repo || !number || !branch) return null;

  const hasCursor = [config.agent, ...config.agent.providers].some(({ provider }) => provider === 'cursor');
  return {
    ...newRecord(installation, 'pmReview'),
    repo,
    branch,
    pullRequest: { number, url: url.slice(0, url.indexOf(`/pull/${number}`)) + `/pull/${number}` },
    builder: builderIn(
      marked.map(({ marker }) => marker),
      hasCursor,
    ),
    handled: { before: last.at, builtAt: null, ids: [] },
  };
}

/** Linear may have escaped the marker's punctuation and made links of its URLs. */
export function markersIn(body: string): Marker[] {
  const plain = body
    .replaceAll('\r', '')
    .replaceAll(/\\(?=[^\w\s]|_|\n)/g, '')
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll(/\[([^\]\n]*)\]\([^)\n]*\)/g, '$1');
  return [...plain.matchAll(MARKER)].map(([, lines = '']) =>
    Object.fromEntries(
      [...lines.matchAll(/^[ \t]*(\w+):[ \t]*<?(\S+?)>?[ \t]*$/gm)].map(([, key, value]) => [key, value]),
    ),
  );
}

function builderIn(markers: Marker[], hasCursor: boolean): Builder {
  // Before there was a lineage, the agent that wrote the code was the Builder. A planner's id is no use.
  const marker =
    markers.findLast(({ builder_agent_id: id }) => id) ??
    markers.findLast(({ cursor_agent_id: id, phase = '' }) => id && !/plan/i.test(phase));
  if (!marker) return replacementFor(NO_BUILDER, 'legacy_missing_lineage');
  const reason = REPLACEMENT_REASONS.find((known) => known === marker.builder_thread_replacement_reason);
  const builder: Builder = {
    ...NO_BUILDER,
    generation: Math.max(1, Number.parseInt(marker.builder_thread_generation ?? '', 10) || 1),
    agentId: marker.builder_agent_id ?? marker.cursor_agent_id ?? null,
    provider: 'cursor',
    action: THREAD_ACTIONS.find((known) => known === marker.builder_thread_action) ?? null,
    originRunId: marker.builder_origin_run_id ?? null,
    lastRunId: marker.cursor_run_id ?? null,
    lastTurnKey: marker.builder_thread_idempotency_key ?? null,
    replaces: reason ? { agentId: marker.previous_builder_agent_id ?? null, reason } : null,
  };
  return hasCursor ? builder : replacementFor(builder, 'agent_inaccessible');
}
