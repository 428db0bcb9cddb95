import { isPermanent, messageOf } from '../activities/failures.ts';
import { listChecks } from '../activities/github/checks.ts';
import { readTip } from '../activities/github/commits.ts';
import type { Services } from '../activities/issue/context.ts';
import { InputError } from '../config/input-error.ts';

/** A wrong name or a weak token should stop start-up, not an issue hours later. An outage stops nothing. */
export async function checkRepos({ config, github }: Services): Promise<void> {
  const problems = await Promise.all(
    config.repos.map(async ({ repo, baseBranch: branch }, index) => {
      try {
        if ((await readTip(github, repo, branch)) === null) {
          return `${config.place('repos', index)}: ${github.identity === 'app' ? 'The GitHub App' : 'GITHUB_TOKEN'} reaches no branch ${branch} in ${repo}. Check the repo's name, baseBranch and the token's access.`;
        }
        await listChecks(github, repo, branch);
        return null;
      } catch (error) {
        return isPermanent(error) ? `${config.place('repos', index)}: ${messageOf(error)}` : null;
      }
    }),
  );
  if (problems.some(Boolean)) throw new InputError(problems.filter(Boolean).join('\n'));
}
