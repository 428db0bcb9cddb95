import { createSpendMeter } from '../../../activities/agents/claude/spend.ts';

const NOTHING = { costUsd: 0, inputTokens: 0, outputTokens: 0 };

function answer(meter: ReturnType<typeof createSpendMeter>) {
  const usage = {
    input_tokens: 100,
    cache_read_input_tokens: 700,
    cache_creation_input_tokens: 100,
    output_tokens: 1,
  };
  meter.count({ type: 'message_start', message: { usage } } as never);
  return meter.count({ type: 'message_delta', usage: { output_tokens: 100 } } as never);
}

function result(answers: number, total_cost_usd: number) {
  const usage = {
    inputTokens: 900 * answers,
    cacheReadInputTokens: 0,
    cacheCreationInputTokens: 0,
    outputTokens: 100 * answers,
  };
  return { total_cost_usd, modelUsage: { model: usage as never } };
}

test('the cost is unknown, not 0, until Claude has named one', () => {
  expect(answer(createSpendMeter(NOTHING))).toEqual({ costUsd: null, inputTokens: 900, outputTokens: 100 });
});

test("what a killed process spent is priced at the thread's average", () => {
  const meter = createSpendMeter(answer(createSpendMeter(NOTHING))!);
  answer(meter);
  expect(meter.settle(result(1, 0.5))).toEqual({ costUsd: 1, inputTokens: 1800, outputTokens: 200 });
});

test('a call that was not streamed counts too', () => {
  const meter = createSpendMeter(NOTHING);
  answer(meter);
  expect(meter.settle(result(2, 0.7))).toEqual({ costUsd: 0.7, inputTokens: 1800, outputTokens: 200 });
});
