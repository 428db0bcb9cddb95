import { log } from '@temporalio/activity';
import type { WorkspaceSpec } from '../../workflows/issue/activities.ts';
import { messageOf } from '../failures.ts';
import { code, codeBlock, paragraphs } from '../markdown/quote.ts';
import { networkLine, type OnRefused } from '../network/network.ts';
import { type IssueContext, repoSettings } from './context.ts';
import { post } from './post.ts';

/** Does the work, and then lists on the issue the hosts that it was refused. One set of hosts is listed once. */
export async function listingRefusals<T>(
  context: IssueContext,
  { issue, repo }: WorkspaceSpec,
  work: (onRefused: OnRefused) => Promise<T>,
): Promise<T> {
  const refused = new Set<string>();
  const result = await work((host) => refused.add(host));
  if (refused.size === 0) return result;
  const hosts = [...refused].toSorted();
  const settings = repoSettings(context.config, repo);
  const body = paragraphs(
    '## Hosts refused',
    `Pawl refused connections to ${hosts.map((host) => code(host)).join(', ')}.`,
    `If the work needs them, and you trust them with the repo's code, give ${code(settings.repo)} this line in pawl.yaml. It counts from the next turn or command.`,
    codeBlock(networkLine([...settings.network, ...hosts])),
  );
  // The work's result must not be lost over a notice.
  await post(context, { issue, key: `${issue.id}:refused:${hosts.join()}` }, () => body).catch(
    (error: unknown) => log.warn('Could not list the refused hosts', { hosts, cause: messageOf(error) }),
  );
  return result;
}
