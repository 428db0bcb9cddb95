import type { Config } from '../../config/load.ts';
import { renderTemplate } from '../../config/template.ts';
import type { Site } from '../../workflows/issue/activities.ts';
import { startOf } from '../agents/excerpt.ts';
import type { CommitDetails } from '../workspace/history.ts';

/** GitHub's limit. */
const MAX_TITLE_LENGTH = 256;

export function commitDetails({ git }: Config, site: Site): CommitDetails {
  return {
    message: fill(git.commitMessage, site),
    author: { name: fill(git.author.name, site), email: fill(git.author.email, site) },
  };
}

export function pullRequestTitle({ git }: Config, site: Site): string {
  return startOf(fill(git.pullRequestTitle, site).replaceAll(/\s+/g, ' '), MAX_TITLE_LENGTH);
}

function fill(template: string, { issue, repo, branch }: Site): string {
  return renderTemplate(template, { key: issue.key, title: issue.title, url: issue.url, repo, branch });
}
