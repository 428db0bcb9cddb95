import { z } from 'zod';
import { transient } from '../failures.ts';
import type { GitHubApi } from './api.ts';
import { paged } from './pages.ts';

/** What a branch demands, by classic protection and by rulesets together. Reading it takes no admin's rights. */
export interface Protection {
  tip: string;
  isProtected: boolean;
  requiredChecks: string[];
  /** By rulesets only: classic protection shows its number to admins alone. */
  requiredApprovals: number;
  requiresMergeQueue: boolean;
}

const branchReply = z.object({
  commit: z.object({ sha: z.string() }),
  protected: z.boolean(),
  protection: z
    .object({
      required_status_checks: z
        .object({ enforcement_level: z.string().optional(), contexts: z.array(z.string()) })
        .optional(),
    })
    .optional(),
});

const ruleSchema = z.object({
  type: z.string(),
  parameters: z
    .object({
      required_approving_review_count: z.number().optional(),
      required_status_checks: z.array(z.object({ context: z.string() })).optional(),
    })
    .optional(),
});
type Rule = z.output<typeof ruleSchema>;

export async function readProtection(api: GitHubApi, repo: string, branch: string): Promise<Protection> {
  const found = await api.send(repo, 'GET /repos/{owner}/{repo}/branches/{branch}', { branch }, branchReply);
  const rules: Rule[] = [];
  for await (const rule of paged((page) => readRules(api, repo, { branch, ...page }))) rules.push(rule);
  const classic = found.protection?.required_status_checks;
  const checks = [
    ...(classic?.enforcement_level === 'off' ? [] : (classic?.contexts ?? [])),
    ...rules
      .flatMap(({ parameters }) => parameters?.required_status_checks ?? [])
      .map(({ context }) => context),
  ];
  return {
    tip: found.commit.sha,
    isProtected: found.protected || rules.length > 0,
    requiredChecks: [...new Set(checks)],
    requiredApprovals: Math.max(
      0,
      ...rules.map((rule) => rule.parameters?.required_approving_review_count ?? 0),
    ),
    requiresMergeQueue: rules.some(({ type }) => type === 'merge_queue'),
  };
}

/** A plan or a server that has no rulesets refuses the question. */
async function readRules(api: GitHubApi, repo: string, parameters: Record<string, unknown>): Promise<Rule[]> {
  const route = 'GET /repos/{owner}/{repo}/rules/branches/{branch}';
  const reply = await api.sendExpecting([403, 404], repo, route, parameters, z.array(ruleSchema));
  if ('value' in reply) return reply.value;
  if (/rate limit/i.test(reply.refusal.message)) throw transient("GitHub's rate limit is reached.", 60_000);
  return [];
}
