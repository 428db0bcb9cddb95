import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Answer } from '../../../sandbox/model/index.ts';
import { isolatedTest, MODEL_KEY, shellCall, site } from './site.ts';

const NO_KEYS = { ANTHROPIC_API_KEY: undefined, CODEX_API_KEY: undefined };
const BEARER = { authorization: `Bearer ${MODEL_KEY}` };

const ask = (url: string, header: string, input: string) =>
  `curl -s "${url}" -H "${header}" -d '{"model":"claude-haiku-4-5","stream":true,"${input}":[]}' > /dev/null`;

function everyFileIn(folder: string): string {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join('\n');
}

isolatedTest.each([
  ['claude', 'ANTHROPIC_API_KEY', { 'x-api-key': MODEL_KEY }],
  ['claude', 'ANTHROPIC_AUTH_TOKEN', BEARER],
  ['claude', 'CLAUDE_CODE_OAUTH_TOKEN', { ...BEARER, 'anthropic-beta': expect.stringContaining('oauth') }],
  ['codex', 'OPENAI_API_KEY', BEARER],
] as const)(
  'the model gets the key of %s in %s, and no process or file of the agent has it',
  async (provider, name, sent) => {
    const pawl = await site(provider, { isolated: true, env: { ...NO_KEYS, [name]: MODEL_KEY } });
    await pawl.turn('cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline > seen; env > own; echo done');
    expect(pawl.model.headers).toMatchObject([sent, sent]);
    expect(JSON.stringify(await pawl.transcript())).not.toContain("Pawl's relay");
    expect(pawl.read('seen')).toContain('=pawl-placeholder-');
    expect(pawl.read('own')).not.toContain('pawl-placeholder-');
    expect(everyFileIn(pawl.dataDir).includes(MODEL_KEY)).toBe(false);
  },
);

test.each([false, true])(
  'a command agent gets placeholders for the keys that it is given (isolated: %s)',
  async (isolated) => {
    const env = { OPENAI_API_KEY: `${MODEL_KEY}-2` };
    const pawl = await site('command', { isolated, env, script: () => ({ text: 'Hello.' }) });
    const { model, threadUsage } = await pawl.turn(
      [
        'cat /proc/$$/environ > seen',
        ask('$ANTHROPIC_BASE_URL/v1/messages', 'x-api-key: $ANTHROPIC_API_KEY', 'messages'),
        ask('$OPENAI_BASE_URL/responses', 'authorization: Bearer $OPENAI_API_KEY', 'input'),
      ].join('\n'),
      { passEnv: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY'] },
    );
    expect(pawl.read('seen')).not.toContain(MODEL_KEY);
    expect(pawl.model.headers).toMatchObject([
      { 'x-api-key': MODEL_KEY },
      { authorization: `Bearer ${MODEL_KEY}-2` },
    ]);
    expect(model).toBe('claude-haiku-4-5');
    expect(threadUsage).toEqual({
      costUsd: expect.closeTo(0.003, 9),
      inputTokens: 2000,
      outputTokens: 200,
      turns: 1,
    });
    expect((await pawl.turn('true', { resume: true })).threadUsage).toEqual({ ...threadUsage, turns: 2 });
  },
);

// Each answer has 1,000 fresh tokens of input and 100 of output.
test.each([
  // $3 in, $0.30 cached, $3.75 written to the cache, $15 out.
  ['claude', 'claude-sonnet-4-5', 0.0045 + 0.0375, 0.0045 + 0.045],
  // $2 in, $0.20 cached, $2.50 written to the cache, $10 out.
  ['codex', 'gpt-6-sol', 0.003 + 0.025, 0.003 + 0.03],
] as const)(
  'each kind of token of a %s turn that is stopped has its own price',
  async (provider, model, first, second) => {
    const pawl = await site(provider, {
      script: (conversation): Answer =>
        conversation.prompts.length === 1
          ? { text: 'Done.', model, cache: { written: 10_000 } }
          : { ...shellCall(conversation.tools, 'touch began; sleep 300'), model, cache: { read: 150_000 } },
    });
    expect(await pawl.turn('One')).toMatchObject({
      model,
      threadUsage: { costUsd: expect.closeTo(first, 9) },
    });
    const cancel = new AbortController();
    const turn = pawl.turn('Two', { key: 'k', resume: true }, cancel.signal);
    await pawl.appears('began');
    cancel.abort(new Error('Cancelled.'));
    await expect(turn).rejects.toThrow('Cancelled.');
    const { threadUsage } = await pawl.turn('Two', { key: 'k', resume: true, allowance: { tokens: 0 } });
    expect(threadUsage).toEqual({
      costUsd: expect.closeTo(first + second, 9),
      inputTokens: 162_000,
      outputTokens: 200,
      turns: 2,
    });
  },
);

test('a model with no price counts at a high one, which a cap holds and the summary names', async () => {
  const pawl = await site('codex', {
    script: ({ tools }) => ({ ...shellCall(tools, 'true'), model: 'house-1' }),
  });
  expect(await pawl.turn('true', { allowance: { costUsd: 0.02 } })).toMatchObject({
    outcome: 'over_budget',
    summary: expect.stringMatching(/\$0\.03 at a guess.*`house-1` has no known price.*`agent.prices`/),
  });
  expect(pawl.model.requests).toHaveLength(1);
});
