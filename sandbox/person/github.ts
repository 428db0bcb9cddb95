import { Octokit, type RestEndpointMethodTypes } from '@octokit/rest';
import type { SandboxInfo } from '../info.ts';

type Pulls = RestEndpointMethodTypes['pulls'];
export type PullRequest = Pulls['get']['response']['data'];

export class PersonOnGitHub {
  /** For whatever the methods here do not cover. */
  readonly octokit: Octokit;
  readonly repo: { owner: string; repo: string };

  constructor({ url, humanToken, repo: fullName }: SandboxInfo['github']) {
    const [owner = '', repo = ''] = fullName.split('/');
    const quiet = (): void => {};
    const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
    this.octokit = new Octokit({ baseUrl: url, auth: humanToken, log });
    this.repo = { owner, repo };
  }

  /** Open and closed ones, oldest first. */
  pulls(): Promise<Pulls['list']['response']['data']> {
    return this.octokit.paginate(this.octokit.pulls.list, { ...this.repo, state: 'all', direction: 'asc' });
  }

  async pull(number: number): Promise<PullRequest> {
    return (await this.octokit.pulls.get({ ...this.repo, pull_number: number })).data;
  }

  async openPull(pull: { head: string; title: string; body?: string; base?: string }): Promise<PullRequest> {
    return (await this.octokit.pulls.create({ ...this.repo, base: 'main', ...pull })).data;
  }

  async closePull(number: number): Promise<void> {
    await this.octokit.pulls.update({ ...this.repo, pull_number: number, state: 'closed' });
  }

  /** Plays a host that has built a preview of a branch or a commit. `app` is the host's account, if it has one. */
  async deploy(ref: string, url: string, app?: string, environment = 'Preview'): Promise<void> {
    const { repos } = this.octokit;
    const { data } = await repos.createDeployment({
      ...this.repo,
      ref,
      environment,
      payload: { app },
    });
    if (!('id' in data)) throw new Error(`No deployment was made for ${ref}.`);
    await repos.createDeploymentStatus({
      ...this.repo,
      deployment_id: data.id,
      state: 'success',
      environment_url: url,
    });
  }

  /** Returns the merge commit. */
  async mergePull(number: number, method: 'squash' | 'merge' = 'squash'): Promise<string> {
    return (await this.octokit.pulls.merge({ ...this.repo, pull_number: number, merge_method: method })).data
      .sha;
  }
}
