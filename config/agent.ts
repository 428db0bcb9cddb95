import { z } from 'zod';
import { normalName, shareName } from './names.ts';
import { hostsSchema } from './network.ts';
import { listOf, oneOf, text, variableName, wholeNumber } from './values.ts';

export const PROVIDERS = ['claude', 'codex', 'cursor', 'command'] as const;
export type ProviderName = (typeof PROVIDERS)[number];

const choosable = {
  command: z
    .array(text, 'must be a list: the program, then each argument, such as [node, agent.mjs]')
    .min(1)
    .optional(),
  model: text.optional(),
  models: z.strictObject({ planner: text, builder: text, reviewer: text }).partial().prefault({}),
};

const price = z.number('must be US dollars for a million tokens, such as 2.5').min(0);
const prices = z.strictObject({
  input: price,
  output: price,
  cachedInput: price.optional(),
  cacheWrite: price.optional(),
});

const fields = z.strictObject({
  provider: oneOf(PROVIDERS).default('claude'),
  ...choosable,
  providers: listOf(z.strictObject({ provider: oneOf(PROVIDERS), label: text, ...choosable })).default([]),
  concurrency: wholeNumber(1, 256).default(4),
  // YAML 1.1 tools save a bare `off` as false.
  isolation: z
    .preprocess((mode) => (mode === false ? 'off' : mode), oneOf(['auto', 'required', 'off']))
    .default('auto'),
  env: listOf(variableName).default([]),
  network: hostsSchema,
  mounts: listOf(text).default([]),
  prices: z.record(text, prices).default({}),
});

type AgentConfig = z.output<typeof fields>;
export type Role = keyof AgentConfig['models'];

export const agentSchema = fields.superRefine((agent, context) => {
  const refuse = (path: (string | number)[], message: string): void =>
    context.addIssue({ code: 'custom', path, message });
  const needsCommand = 'is `command`, so add `command: [program, argument]` beside it';
  if (agent.provider === 'command' && agent.command === undefined) refuse(['provider'], needsCommand);

  const labels = agent.providers.map(({ label }) => normalName(label));
  const first = commandOf(agent);
  for (const [index, { provider, command, label }] of agent.providers.entries()) {
    const at = (key: string): (string | number)[] => ['providers', index, key];
    if (labels.indexOf(normalName(label)) !== index) refuse(at('label'), `repeats ${label}. Use another`);
    if (provider !== 'command') continue;
    if (command === undefined) refuse(at('provider'), needsCommand);
    // A thread remembers its provider by name, so that name must mean one program.
    else if (command.join('\0') !== first?.join('\0')) {
      refuse(at('command'), 'is a second program. Only one can be the `command` agent');
    }
  }
});

interface Offer {
  provider: ProviderName;
  command?: readonly string[];
}

/** The program of the `command` agent, wherever it is configured. */
export function commandOf(agent: Offer & { providers?: readonly Offer[] }): readonly string[] | undefined {
  const offers = [agent, ...(agent.providers ?? [])];
  return offers.find(({ provider }) => provider === 'command')?.command ?? agent.command;
}

/** Who takes a new thread: the first of `agent.providers` whose label the issue has, or else `agent` itself. */
export function chooseAgent(
  agent: AgentConfig,
  role: Role,
  labels: readonly string[],
): { provider: ProviderName; model: string | null } {
  const { provider, model, models } =
    agent.providers.find(({ label }) => shareName([label], labels)) ?? agent;
  return { provider, model: models[role] ?? model ?? null };
}
