import { z } from 'zod';
import type { GitHubApi } from './api.ts';

const branchReply = z.object({
  protection: z
    .object({ required_status_checks: z.object({ contexts: z.array(z.string()) }).nullish() })
    .nullish(),
});

export async function requiredChecks(api: GitHubApi, repo: string, branch: string): Promise<string[]> {
  const { protection } = await api.send(
    repo,
    'GET /repos/{owner}/{repo}/branches/{branch}',
    { branch },
    branchReply,
  );
  return protection?.required_status_checks?.contexts ?? [];
}
