import type { Usage } from '../../workflows/shared/agent-turn.ts';

export function describeCost({ costUsd }: Pick<Usage, 'costUsd'>): string {
  if (costUsd === null) return 'unknown cost';
  return costUsd > 0 && costUsd < 0.005 ? 'under $0.01' : `$${costUsd.toFixed(2)}`;
}

export function describeUsage(usage: Usage): string {
  const { inputTokens, outputTokens, turns } = usage;
  const tokens =
    inputTokens === null || outputTokens === null ? null : (inputTokens + outputTokens).toLocaleString('en');
  const parts = [
    describeCost(usage),
    tokens && `${tokens} tokens`,
    `${turns} ${turns === 1 ? 'turn' : 'turns'}`,
  ];
  return parts.filter(Boolean).join(', ');
}
