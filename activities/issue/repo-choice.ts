import { sameName, shareName } from '../../config/names.ts';
import { parseRepoName } from '../../config/repo-name.ts';
import type { RepoSettings } from '../../config/schema.ts';
import type { RepoChoice } from '../../workflows/issue/facts.ts';
import { startOf } from '../agents/excerpt.ts';
import { sectionOf } from '../markdown/sections.ts';

export interface RepoClues {
  description: string;
  project: string | null;
  labels: string[];
  /** The team's key and its name. */
  team: string[];
}

type Candidate = Pick<RepoSettings, 'repo' | 'projects' | 'labels' | 'teams'>;

const TITLE = /target\s+repo(?:sitory)?/;

/** The first clue that names any repo decides. A repo outside the list is never chosen, and never guessed past. */
export function chooseRepo(repos: readonly Candidate[], clues: RepoClues): RepoChoice {
  const [asked] = /target/i.test(clues.description) ? (sectionOf(clues.description, TITLE) ?? []) : [];
  if (asked !== undefined) return chooseByName(repos, asked);

  const matches = [
    repos.filter(({ projects }) => shareName(projects, clues.project === null ? [] : [clues.project])),
    repos.filter(({ labels }) => shareName(labels, clues.labels)),
    repos.filter(({ teams }) => shareName(teams, clues.team)),
  ];
  return theOnly(matches.find((found) => found.length > 0) ?? repos);
}

function chooseByName(repos: readonly Candidate[], line: string): RepoChoice {
  const words = line.split(/\s+/).map((word) => word.replaceAll(/^[("'<]+|[)"'>.,;]+$/g, ''));
  const names = words.map(parseRepoName).filter((name) => name !== null);
  const named = repos.filter(({ repo }) =>
    names.length > 0 ? shareName([repo], names) : sameName(repo.split('/')[1] ?? '', words[0] ?? ''),
  );
  const unknown = names.filter((name) => !repos.some(({ repo }) => sameName(repo, name)));
  if (named.length > 0 && unknown.length === 0) return theOnly(named);
  return { name: null, problem: 'not_configured', asked: [startOf(unknown[0] ?? line, 200)] };
}

function theOnly(repos: readonly Candidate[]): RepoChoice {
  const [only, second] = repos;
  if (only && !second) return { name: only.repo };
  return { name: null, problem: 'ambiguous', asked: repos.map(({ repo }) => repo) };
}
