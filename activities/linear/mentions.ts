import { z } from 'zod';
import { defusedMarkdown } from '../markdown/defuse.ts';
import type { LinearApi } from './api.ts';

const MENTION = /(?<=(?<![\w/])@|\/profiles\/)[\w.-]*\w(?![\w/-])/g;
const WORD_JOINER = '\u2060';

const viewerReply = z.object({ viewer: z.object({ displayName: z.string() }) });
const handles = new WeakMap<LinearApi, string>();

/** Pawl quotes agents and people, whose words must call nobody. A mention of itself would open a session, so not even code keeps one. */
export async function withoutMentions(api: LinearApi, written: string): Promise<string> {
  const text = defusedMarkdown(written);
  if (api.identity !== 'app' || text.search(MENTION) < 0) return text;
  const handle =
    handles.get(api) ?? (await api.send('OwnHandle', {}, viewerReply)).viewer.displayName.toLowerCase();
  handles.set(api, handle);
  return text.replaceAll(MENTION, (name) => (name.toLowerCase() === handle ? WORD_JOINER + name : name));
}
