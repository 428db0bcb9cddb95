import { z } from 'zod';
import { invalidArgument } from './errors.ts';
import type { Actor, Attachment } from './records.ts';
import type { Store } from './store.ts';

export interface AttachmentInput {
  id?: string | null;
  issueId: string;
  url: string;
  title: string;
  subtitle?: string | null;
  metadata?: unknown;
}

const Metadata = z
  .object({
    messages: z.array(z.looseObject({})).optional(),
    attributes: z.array(z.looseObject({})).optional(),
  })
  .catchall(z.union([z.string(), z.number()]));

/** One attachment per issue and URL. A repeat replaces the metadata whole. */
export function upsertAttachment(store: Store, actor: Actor, input: AttachmentInput): Attachment {
  const { url, title, subtitle = null } = input;
  const issueId = store.issue(input.issueId).id;
  if (!URL.canParse(url)) throw invalidArgument('url must be a URL address.');
  const metadata = Metadata.safeParse(input.metadata ?? {}).data;
  if (!metadata) throw invalidArgument('metadata values must be strings or numbers.');

  const [existing] = store.attachments.where((each) => each.issueId === issueId && each.url === url);
  if (existing) return store.attachments.update(existing.id, { title, subtitle, metadata });
  const source =
    actor === 'github'
      ? { creatorId: null, sourceType: 'github' }
      : { creatorId: actor.id, sourceType: 'api' };
  return store.attachments.insert({ issueId, url, title, subtitle, metadata, ...source }, input.id);
}
