import type { SandboxInfo } from './info.ts';
import { PersonWithGit } from './person/git.ts';
import { PersonOnGitHub } from './person/github.ts';
import { PersonInLinear } from './person/linear.ts';
import { PersonInSessions } from './person/sessions.ts';

export type { PullRequest } from './person/github.ts';
export type { Attachment, Comment, Issue, NewIssue } from './person/linear.ts';

export interface Person {
  linear: PersonInLinear;
  sessions: PersonInSessions;
  github: PersonOnGitHub;
  git: PersonWithGit;
}

/** Plays a person through the services' own APIs, with nothing but the tokens in sandbox.json. */
export function playPerson({ linear, github }: SandboxInfo, repo = github.repo): Person {
  const inLinear = new PersonInLinear(linear);
  return {
    linear: inLinear,
    sessions: new PersonInSessions(inLinear),
    github: new PersonOnGitHub({ ...github, repo }),
    git: new PersonWithGit(new URL(`/${repo}.git`, github.cloneUrl).href),
  };
}
