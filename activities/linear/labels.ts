import { z } from 'zod';
import { permanent } from '../failures.ts';
import { stableUuid } from '../storage/stable-id.ts';
import type { LinearApi } from './api.ts';
import { nodesOf } from './pages.ts';

const labelsReply = z.object({ issueLabels: nodesOf(z.object({ id: z.string() })) });

/** The id of the team's label of this name, or the workspace's. One that is missing is created in the team. */
export async function ensureLabel(api: LinearApi, teamId: string, name: string): Promise<string> {
  const find = async (): Promise<string | undefined> =>
    (await api.send('FindLabel', { teamId, name }, labelsReply)).issueLabels[0]?.id;
  const known = await find();
  if (known !== undefined) return known;
  // Two issues may need it at once.
  const input = { id: stableUuid(`label:${teamId}:${name}`), teamId, name };
  await api.sendUnless('already_exists', 'CreateLabel', { input }, z.object({}));
  const made = await find();
  if (made !== undefined) return made;
  throw permanent(`Linear has no label ${name}. Create it, or name another in linear.labels.`);
}
