import pc from 'picocolors';
import { startOf } from '../../activities/agents/excerpt.ts';
import { describeCost, describeUsage } from '../../activities/agents/usage-wording.ts';
import { facts, table } from '../output.ts';
import type { RunStatus } from './reports.ts';

const MAX_ROWS = 20;

export function runTable(runs: RunStatus[]): string {
  const rows = runs
    .slice(0, MAX_ROWS)
    .map(({ id, status, spend, detail }) => [
      id,
      status,
      spend.turns === 0 ? '' : describeCost(spend),
      startOf(detail.replaceAll(/\s+/g, ' '), 80),
    ]);
  const more = runs.length > MAX_ROWS ? `\nAnd ${runs.length - MAX_ROWS} more, which --json lists.` : '';
  return table(['Run', 'Status', 'Spend', 'Detail'], rows) + more;
}

export function runDetails(run: RunStatus): string {
  const lines = facts([
    ['Status', run.status],
    ['Detail', run.detail],
    ['Folder', run.folder],
    ['Spend', describeUsage(run.spend)],
    ['Updated', run.updatedAt],
    ['Web UI', run.ui],
  ]);
  return `${pc.bold(run.id)}\n${lines}`;
}
