import { type Script, type ScriptedModel, startScriptedModel } from '../../sandbox/model/index.ts';

let model: ScriptedModel;
afterEach(() => model.close());

async function ask(
  script: Script,
  messages: unknown = [{ role: 'user', content: 'Hi' }],
  path = '/v1/messages?beta=true',
) {
  model = await startScriptedModel(script);
  return fetch(model.url + path, {
    method: 'POST',
    body: JSON.stringify({ model: 'asked', stream: true, messages }),
  });
}

test('the script sees the latest prompt and the tool results since, without the reminders', async () => {
  const result = (content: unknown) => ({ type: 'tool_result', content });
  const reminder = { type: 'text', text: '<system-reminder>Today is Friday.</system-reminder>' };
  await ask(
    () => ({ text: 'Done.' }),
    [
      { role: 'user', content: 'Plan' },
      { role: 'assistant', content: 'Looking.' },
      { role: 'user', content: [result('old'), { type: 'text', text: 'Build' }] },
      { role: 'user', content: [result('one'), result([{ type: 'text', text: 'two' }]), reminder] },
    ],
  );
  expect(model.requests).toMatchObject([
    { prompt: 'Build', prompts: ['Plan', 'Build'], toolResults: ['one', 'two'] },
  ]);
});

test('a tool call is streamed with its usage and the model that answers', async () => {
  const response = await ask(async () => ({ tool: 'Read', input: { file_path: 'a' }, model: 'other' }));
  const events = [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json!));
  expect(events).toMatchObject([
    { type: 'message_start', message: { model: 'other', usage: { input_tokens: 1000 } } },
    { type: 'content_block_start', content_block: { type: 'tool_use', name: 'Read' } },
    { type: 'content_block_delta', delta: { partial_json: '{"file_path":"a"}' } },
    { type: 'content_block_stop' },
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 100 } },
    { type: 'message_stop' },
  ]);
});

test.each<[string, Parameters<typeof ask>, number, string]>([
  ['a scripted error', [() => ({ status: 429 })], 429, 'rate_limit_error'],
  ['a script that throws', [() => Promise.reject(new Error('No such step.'))], 400, 'No such step.'],
  ['a request of the wrong shape', [() => ({ text: '' }), 'no list'], 400, 'messages'],
  ['an unknown call', [() => ({ text: '' }), [], '/v1/models'], 404, '/v1/models'],
])('%s is an HTTP error', async (_, request, status, message) => {
  const response = await ask(...request);
  expect(response.status).toBe(status);
  expect(await response.json()).toMatchObject({ error: { message: expect.stringContaining(message) } });
});
