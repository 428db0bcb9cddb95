import { z } from 'zod';
import { permanent } from '../../failures.ts';
import type { GitHubApi } from '../../github/api.ts';
import { readTip } from '../../github/commits.ts';
import type { Target } from '../../github/pull-requests.ts';
import { repoSettings, type Services } from '../../issue/context.ts';
import { sectionOf } from '../../markdown/sections.ts';
import { type Initialization, MARKER_PATH, parseMarker } from './marker-text.ts';

const fileReply = z.object({ content: z.string() });

/** Whether an issue with this description lays the foundation of a product that has none. */
export async function foundsProduct(
  { config, github }: Services,
  repo: string,
  description: string,
): Promise<boolean> {
  if (!/foundation/i.test(description) || sectionOf(description, /product\s+foundation/) === null)
    return false;
  return (await readMarker(github, repo, repoSettings(config, repo).baseBranch)) === 'uninitialized';
}

/** Null where there is no marker. */
export async function readMarker(
  api: GitHubApi,
  repo: string,
  ref: string,
): Promise<Initialization | 'unreadable' | null> {
  const route = 'GET /repos/{owner}/{repo}/contents/{path}';
  const reply = await api.sendExpecting([404], repo, route, { path: MARKER_PATH, ref }, z.unknown());
  if ('refusal' in reply) return null;
  const file = fileReply.safeParse(reply.value).data;
  return (file && parseMarker(Buffer.from(file.content, 'base64').toString())) ?? 'unreadable';
}

/** The base's newest commit, if the product is uninitialized there. */
export async function findUninitialized(
  api: GitHubApi,
  { repo, baseBranch }: Target,
): Promise<string | null> {
  // Most repos have no marker, and they are done after one request.
  if ((await readMarker(api, repo, baseBranch)) === null) return null;
  const tip = await readTip(api, repo, baseBranch);
  const marker = tip === null ? null : await readMarker(api, repo, tip);
  if (marker !== 'unreadable') return marker === 'uninitialized' ? tip : null;
  throw permanent(
    `${MARKER_PATH} on ${baseBranch} of ${repo} cannot be read. It must be JSON whose "initializationStatus" is ` +
      '"uninitialized" or "initialized", or have the line "Product initialization:" with one of the two.',
  );
}
