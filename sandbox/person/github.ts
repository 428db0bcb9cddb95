import { Octokit, type RestEndpointMethodTypes } from '@octokit/rest';
import type { SandboxInfo } from '../info.ts';

type Pulls = RestEndpointMethodTypes['pulls'];
export type PullRequest = Pulls['get']['response']['data'];

type PullComment = RestEndpointMethodTypes['issues']['getComment']['response']['data'];
type NewReview = Pick<Pulls['createReview']['parameters'], 'event' | 'body' | 'commit_id' | 'comments'>;

export class PersonOnGitHub {
  /** For whatever the methods here do not cover. */
  readonly octokit: Octokit;
  readonly repo: { owner: string; repo: string };
  readonly #access: SandboxInfo['github'];

  constructor(access: SandboxInfo['github']) {
    const { url, humanToken, repo: fullName } = access;
    this.#access = access;
    const [owner = '', repo = ''] = fullName.split('/');
    const quiet = (): void => {};
    const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
    this.octokit = new Octokit({ baseUrl: url, auth: humanToken, log });
    this.repo = { owner, repo };
  }

  /** The same verbs for another account, such as the stranger's or the bot's. */
  as(token: string): PersonOnGitHub {
    return new PersonOnGitHub({ ...this.#access, humanToken: token });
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

  /** The conversation, oldest first. */
  comments(number: number): Promise<PullComment[]> {
    return this.octokit.paginate(this.octokit.issues.listComments, { ...this.repo, issue_number: number });
  }

  /** Returns the comment's id, as do the verbs for reviews below. */
  async comment(number: number, body: string): Promise<number> {
    return (await this.octokit.issues.createComment({ ...this.repo, issue_number: number, body })).data.id;
  }

  async editComment(id: number, body: string): Promise<void> {
    await this.octokit.issues.updateComment({ ...this.repo, comment_id: id, body });
  }

  async deleteComment(id: number): Promise<void> {
    await this.octokit.issues.deleteComment({ ...this.repo, comment_id: id });
  }

  async commentOnLine(number: number, path: string, line: number, body: string): Promise<number> {
    const place = { pull_number: number, commit_id: (await this.pull(number)).head.sha, path, line };
    return (await this.octokit.pulls.createReviewComment({ ...this.repo, ...place, body })).data.id;
  }

  /** Only a comment on a line has a thread. */
  async reply(number: number, commentId: number, body: string): Promise<number> {
    const place = { pull_number: number, comment_id: commentId };
    return (await this.octokit.pulls.createReplyForReviewComment({ ...this.repo, ...place, body })).data.id;
  }

  async review(number: number, review: NewReview): Promise<number> {
    return (await this.octokit.pulls.createReview({ ...this.repo, pull_number: number, ...review })).data.id;
  }

  /** Approves the head, or else the commit that is named. */
  approve(number: number, commit?: string): Promise<number> {
    return this.review(number, { event: 'APPROVE', commit_id: commit });
  }

  requestChanges(number: number, body: string): Promise<number> {
    return this.review(number, { event: 'REQUEST_CHANGES', body });
  }

  async dismiss(number: number, reviewId: number, message = 'No longer holds.'): Promise<void> {
    await this.octokit.pulls.dismissReview({
      ...this.repo,
      pull_number: number,
      review_id: reviewId,
      message,
    });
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
