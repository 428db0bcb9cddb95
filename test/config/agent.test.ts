import { agentSchema, chooseAgent } from '../../config/agent.ts';

const agent = agentSchema.parse({
  model: 'usual',
  models: { planner: 'thinker' },
  providers: [
    { provider: 'command', label: 'Own agent', command: ['mine'] },
    { provider: 'claude', label: 'hard', models: { builder: 'large' } },
  ],
});

test.each([
  ['planner', [], 'claude', 'thinker'],
  ['builder', ['bug'], 'claude', 'usual'],
  ['builder', ['HARD'], 'claude', 'large'],
  ['reviewer', ['hard'], 'claude', null],
  ['builder', ['hard', 'own agent'], 'command', null],
] as const)('the %s of an issue labelled %j is %s on %s', (role, labels, provider, model) => {
  expect(chooseAgent(agent, role, labels)).toEqual({ provider, model });
});

test.each([
  [{ provider: 'command', label: 'b' }, 'add `command'],
  [{ provider: 'command', label: 'b', command: ['two'] }, 'second program'],
  [{ provider: 'claude', label: 'A' }, 'repeats A'],
])('the further provider %j is refused', (entry, cause) => {
  const providers = [{ provider: 'command', label: 'a', command: ['one'] }, entry];
  expect(() => agentSchema.parse({ providers })).toThrow(cause);
});
