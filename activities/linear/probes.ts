import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { LinearApi } from './api.ts';
import { nodesOf } from './pages.ts';

const attachment = z.object({ id: z.string(), metadata: z.record(z.string(), z.unknown()) });
const attachmentsReply = z.object({ issue: z.object({ attachments: nodesOf(attachment) }) });

export async function listAttachmentsAt(
  api: LinearApi,
  id: string,
  url: string,
): Promise<z.output<typeof attachment>[]> {
  return (await api.send('AttachmentsAt', { id, url }, attachmentsReply)).issue.attachments;
}

export async function deleteAttachment(api: LinearApi, id: string): Promise<void> {
  await api.sendUnless('not_found', 'DeleteAttachment', { id }, z.unknown());
}

export async function deleteComment(api: LinearApi, id: string): Promise<void> {
  await api.sendUnless('not_found', 'DeleteComment', { id }, z.unknown());
}

/** Linear does not tell a key's scopes. Only a key that may write gets to hear that there is no such comment. */
export function requireWriteScope(api: LinearApi): Promise<void> {
  return deleteComment(api, randomUUID());
}
