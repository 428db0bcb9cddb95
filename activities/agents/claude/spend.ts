import type { ModelUsage, SDKPartialAssistantMessage } from '@anthropic-ai/claude-agent-sdk';
import type { Spend } from '../provider.ts';

/**
 * Claude names a cost only with a result, for the whole thread, and forgets what a killed process spent.
 * So tokens are counted here as they stream, and those that Claude has not priced get the thread's average price.
 */
export interface SpendMeter {
  /** Returns the thread's spend if the event changed it. */
  count(event: SDKPartialAssistantMessage['event']): Spend | null;
  settle(result: { total_cost_usd: number; modelUsage: Record<string, ModelUsage> }): Spend;
}

export function createSpendMeter(before: Spend): SpendMeter {
  let input = before.inputTokens ?? 0;
  let output = before.outputTokens ?? 0;
  let answerOutput = 0;
  let priced = { costUsd: before.costUsd, tokens: input + output };

  function spend(): Spend {
    const { costUsd, tokens } = priced;
    const counted = { inputTokens: input, outputTokens: output };
    if (input + output === tokens) return { costUsd, ...counted };
    const hasPrice = costUsd !== null && tokens > 0;
    return { costUsd: hasPrice ? (costUsd * (input + output)) / tokens : null, ...counted };
  }

  return {
    count(event) {
      if (event.type === 'message_start') {
        const { usage } = event.message;
        input +=
          usage.input_tokens +
          (usage.cache_read_input_tokens ?? 0) +
          (usage.cache_creation_input_tokens ?? 0);
        answerOutput = 0;
      } else if (event.type === 'message_delta') {
        output += event.usage.output_tokens - answerOutput;
        answerOutput = event.usage.output_tokens;
      } else {
        return null;
      }
      return spend();
    },
    settle(result) {
      const sum = (part: (usage: ModelUsage) => number): number =>
        Object.values(result.modelUsage).reduce((total, usage) => total + part(usage), 0);
      const read = sum(
        (usage) => usage.inputTokens + usage.cacheReadInputTokens + usage.cacheCreationInputTokens,
      );
      const written = sum((usage) => usage.outputTokens);
      // Claude's figures are the higher ones after a call that is not streamed, such as a compaction.
      input = Math.max(input, read);
      output = Math.max(output, written);
      if (read + written > 0) priced = { costUsd: result.total_cost_usd, tokens: read + written };
      return spend();
    },
  };
}
