import type { Reply } from '../../../workflows/issue/notices.ts';
import { code, paragraphs } from '../../markdown/quote.ts';
import { type Audience, howToApprove } from './audience.ts';

const WHY_NOT: Record<Extract<Reply, { kind: 'no_approval' }>['why'], string> = {
  done: 'Closing the issue does not approve its pull request, which is still open.',
  edited: 'An edited comment cannot approve. Write a new one.',
  unclear:
    'That `@pawl merge` may be a quotation, or have a condition. To be sure, it takes a comment of its own.',
  not_handed_over: 'The work is not ready for review yet. Pawl says here when it is.',
  older_commit: 'That approval is for an earlier commit than the one that was last handed over.',
};

/** Answers something that a person did in vain. */
export function replyComment(reply: Reply, audience: Audience): string {
  if (reply.kind === 'role_needed')
    return `**Nothing was started.** Only someone with the role ${code(reply.role)} may ask for this. They can do so here, with \`@pawl\`.`;
  return paragraphs(
    `**Nothing was merged.** ${WHY_NOT[reply.why]}`,
    reply.why !== 'not_handed_over' && howToApprove(audience),
  );
}
