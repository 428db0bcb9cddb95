import { cancellationSignal } from '@temporalio/activity';
import type { Site } from '../../workflows/issue/activities.ts';
import type { CommandsResult } from '../../workflows/shared/validation.ts';
import { permanent } from '../failures.ts';
import { createRepoSources } from '../github/repo-source.ts';
import type { Host } from '../host.ts';
import { setupRequest, validateRequest } from '../validation/repo-commands.ts';
import type { RepoSource } from '../workspace/remote.ts';
import { endTrial } from '../workspace/trial.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type IssueContext, repoSettings } from './context.ts';

/** An issue's workspace on this host, and its repo's commands. */
export interface Sites {
  source(site: Site): Promise<RepoSource>;
  /** Fetches, makes the workspace if there is none, and takes out a repair that was never pushed. */
  refresh(site: Site, startFrom: string | null): Promise<Workspace>;
  open(site: Site): Promise<Workspace>;
  /** Ends whatever a killed worker left running there. */
  quiet(workspace: Workspace): Promise<Workspace>;
  /** The workspace, once it is quiet. */
  openAlone(site: Site): Promise<Workspace>;
  setUp(site: Site, workspace: Workspace, key: string): Promise<CommandsResult>;
  validate(site: Site, workspace: Workspace, key: string): Promise<CommandsResult>;
}

/** Names the output of `setup` and `validate` on a clean checkout of a commit. */
export function cleanRunKey({ issue }: Site, commit: string): string {
  return `check ${issue.id} ${commit}`;
}

export function createSites({ config, github }: IssueContext, { workspaces, agents, commands }: Host): Sites {
  const sourceOf = createRepoSources(github);
  const timeoutMs = config.waits.command;

  const sites: Sites = {
    source: async (site) => sourceOf(repoSettings(config, site.repo).repo),

    async refresh(site, startFrom) {
      const { baseBranch, productionBranch } = repoSettings(config, site.repo);
      // The name comes from the record, which anyone in the Linear workspace can edit.
      if ([baseBranch, productionBranch].includes(site.branch))
        throw permanent(`Pawl does not build on \`${site.branch}\`.`);
      const existing = await workspaces.open(site.issue.id);
      if (existing) await endTrial(await sites.quiet(existing));
      const request = {
        id: site.issue.id,
        source: await sites.source(site),
        baseBranch,
        branch: site.branch,
      };
      const workspace = await workspaces.ensure(
        { ...request, startFrom: startFrom ?? undefined },
        cancellationSignal(),
      );
      // A folder that was lost comes back at its last commit, which may be a trial's.
      if (!existing) await endTrial(workspace);
      return workspace;
    },

    open: async (site) => (await workspaces.open(site.issue.id)) ?? sites.refresh(site, null),

    async quiet(workspace) {
      await agents.endStray(workspace.path);
      await commands.endStray(workspace);
      return workspace;
    },

    openAlone: async (site) => sites.quiet(await sites.open(site)),

    async setUp(site, workspace, key) {
      const request = setupRequest(repoSettings(config, site.repo), { timeoutMs, key });
      return commands.setup(workspace, request, cancellationSignal());
    },

    async validate(site, workspace, key) {
      const request = validateRequest(repoSettings(config, site.repo), { timeoutMs, key });
      return commands.validate(workspace, request, cancellationSignal());
    },
  };
  return sites;
}
