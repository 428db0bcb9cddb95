import { z } from 'zod';
import type { LinearApi } from './api.ts';

const MENTION = /(?<=(?<![\w/])@|\/profiles\/)[\w.-]*\w(?![\w/-])/g;
const WORD_JOINER = '\u2060';

const viewerReply = z.object({ viewer: z.object({ displayName: z.string() }) });

/** Pawl quotes agents and people, and a mention of itself would open a session. An unseen character breaks it. */
export async function withoutOwnMention(api: LinearApi, text: string): Promise<string> {
  if (api.identity !== 'app' || text.search(MENTION) < 0) return text;
  const handle = (await api.send('OwnHandle', {}, viewerReply)).viewer.displayName.toLowerCase();
  return text.replaceAll(MENTION, (name) => (name.toLowerCase() === handle ? WORD_JOINER + name : name));
}
