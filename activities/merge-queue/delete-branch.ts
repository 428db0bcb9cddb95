import { z } from 'zod';
import type { RepoSettings } from '../../config/schema.ts';
import type { GitHubApi } from '../github/api.ts';
import { readTip } from '../github/commits.ts';

export async function ensureBranchDeleted(
  api: GitHubApi,
  { repo, baseBranch, productionBranch }: RepoSettings,
  { branch, sha }: { branch: string; sha: string },
): Promise<void> {
  // The name comes from the record, which anyone in the Linear workspace can edit.
  if ([baseBranch, productionBranch].includes(branch) || (await readTip(api, repo, branch)) !== sha) return;
  // GitHub would close a pull request that is stacked on the branch.
  const filter = { base: branch, state: 'open', per_page: 1 };
  if ((await api.send(repo, 'GET /repos/{owner}/{repo}/pulls', filter, z.array(z.unknown()))).length > 0)
    return;
  // A repo can delete merged branches by itself, and may have been quicker.
  const route = 'DELETE /repos/{owner}/{repo}/git/refs/{ref}';
  await api.sendExpecting([404, 422], repo, route, { ref: `heads/${branch}` }, z.unknown());
}
