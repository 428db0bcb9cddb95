import type { Usage } from '../../workflows/shared/agent-turn.ts';

export function describeCost({ costUsd, unpriced }: Pick<Usage, 'costUsd' | 'unpriced'>): string {
  if (costUsd === null) return 'unknown cost';
  const amount = costUsd > 0 && costUsd < 0.005 ? 'under $0.01' : `$${costUsd.toFixed(2)}`;
  return unpriced === undefined ? amount : `${amount} at a guess`;
}

export function describeUsage(usage: Usage): string {
  const { inputTokens, outputTokens, turns, unpriced } = usage;
  const tokens =
    inputTokens === null || outputTokens === null ? null : (inputTokens + outputTokens).toLocaleString('en');
  const parts = [
    describeCost(usage),
    tokens && `${tokens} tokens`,
    `${turns} ${turns === 1 ? 'turn' : 'turns'}`,
  ];
  const guess =
    unpriced === undefined
      ? ''
      : ` (\`${unpriced}\` has no known price, so it counts at a high one: set \`agent.prices\`)`;
  return parts.filter(Boolean).join(', ') + guess;
}
