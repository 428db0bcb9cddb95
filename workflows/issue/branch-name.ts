import type { IssueFacts } from './facts.ts';

const MAX_TITLE_LENGTH = 40;

/** Only letters, digits and hyphens follow the prefix, whatever the title. The UUID's start keeps it unique. */
export function branchName(
  issue: Pick<IssueFacts, 'id' | 'key' | 'title'>,
  prefix: string,
  attempt: number,
): string {
  const parts = [issue.key, slug(issue.title).slice(0, MAX_TITLE_LENGTH), `i${issue.id.slice(0, 6)}`];
  return prefix + slug([...parts, attempt > 1 ? attempt : ''].join(' '));
}

function slug(text: string): string {
  return text
    .normalize('NFKD')
    .replaceAll(/\p{Mark}/gu, '')
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, '-')
    .replaceAll(/^-|-$/g, '');
}
