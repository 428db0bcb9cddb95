import type { Issue } from '../issue.ts';
import type { GateWait, RedBase } from '../merge-gate.ts';

/** Whether a commit of the base branch fails by itself. Where it has none of these checks, `validate` stands in. */
export async function findRedBase(
  issue: Issue,
  commit: string,
  checks: string[],
): Promise<RedBase | GateWait | null> {
  const { site } = issue;
  const verdict =
    checks.length === 0
      ? 'absent'
      : await issue
          .merging("Read the base's checks")
          .judgeChecks({ repo: site.repo, sha: commit, names: checks });
  if (verdict === 'red') return { why: 'base_red', commit, failing: checks, inCi: true };
  if (verdict === 'pending')
    return {
      do: 'wait',
      for: "the base's own checks",
      within: 'checks',
      otherwise: { reason: 'checks_timed_out', checks },
    };
  if (verdict === 'green') return null;

  const { validation } = await issue.attend(() =>
    issue.atSite('commands', 'Validate the base', (host) => host.validateCommit({ site, commit }), {
      urgent: true,
    }),
  );
  return (
    validation.failure && { why: 'base_red', commit, failing: [validation.failure.command], inCi: false }
  );
}
