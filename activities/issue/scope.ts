import { shareName } from '../../config/names.ts';
import type { Services } from './context.ts';

export interface Placement {
  team: { id: string };
  project: { name: string } | null;
  labels: readonly { name: string }[];
}

export function labelNames({ labels }: Pick<Placement, 'labels'>): string[] {
  return labels.map(({ name }) => name);
}

/** Where config names both labels and projects, an issue needs one of each. */
export function isInScope(
  { config, directory }: Pick<Services, 'config' | 'directory'>,
  issue: Placement,
): boolean {
  const { labels, projects } = config.linear.only;
  return (
    directory.team(issue.team.id) !== null &&
    (labels.length === 0 || shareName(labels, labelNames(issue))) &&
    (projects.length === 0 || shareName(projects, issue.project ? [issue.project.name] : []))
  );
}
