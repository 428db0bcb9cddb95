import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readTranscript, type TranscriptEvent } from '../../../activities/agents/transcript.ts';
import { type AgentSettings, createAgents, type TurnRequest } from '../../../activities/agents/turn.ts';
import { createIsolation } from '../../../activities/process/isolation.ts';
import { createRedactor } from '../../../activities/secrets/redactor.ts';
import { type Script, startScriptedModel } from '../../../sandbox/model/index.ts';

export const LINEAR_KEY = 'lin_api_planted0123456789';
export const MODEL_KEY = 'sk-ant-dummy-planted0123456789';

/** A prompt is a shell script: the `command` agent runs it, and so does Claude, through Bash. Its output is the reply. */
const SHELL_AGENT = 'prompt=$(cat); printf %s "$prompt" > "$HOME/prompt"; eval "${prompt%%Note: *}"\n';

export const runsPrompt: Script = ({ prompts, toolResults }) => {
  const command = prompts
    .findLast((prompt) => !prompt.startsWith('You were interrupted'))!
    .split('Note: ')[0];
  return toolResults.length === 0 ? { tool: 'Bash', input: { command } } : { text: toolResults[0]! };
};

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).toReversed()) await cleanup();
});

export const isolationHere = (await createIsolation({ mode: 'auto', hidden: [] })).kind !== 'none';
export const isolatedTest = isolationHere || process.env.CI === 'true' ? test : test.skip;

interface SiteOptions {
  script?: Script;
  isolated?: boolean;
  settings?: Partial<AgentSettings>;
  env?: Record<string, string | undefined>;
}

/** An installation of Pawl: a data folder with a workspace in it, a `.env`, and a scripted model. */
export async function site(provider: AgentSettings['provider'], options: SiteOptions = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'pawl-agents-')));
  const dataDir = join(root, '.pawl');
  const workspace = join(dataDir, 'workspaces', 'eng-1');
  const gitDir = join(dataDir, 'repos', 'shop.git');
  for (const folder of [workspace, gitDir]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(root, '.env'), `LINEAR_API_KEY=${LINEAR_KEY}\n`);
  writeFileSync(join(root, 'agent.sh'), SHELL_AGENT);

  const model = await startScriptedModel(options.script ?? runsPrompt);
  const env = {
    PATH: process.env.PATH,
    LINEAR_API_KEY: LINEAR_KEY,
    ANTHROPIC_API_KEY: MODEL_KEY,
    ANTHROPIC_BASE_URL: model.url,
    CLAUDE_CODE_MAX_RETRIES: '0',
    ...options.env,
  };
  const settings = {
    provider,
    command: ['sh', join(root, 'agent.sh')],
    timeoutMs: 60_000,
    stallMs: 60_000,
    ...options.settings,
  };
  const isolation = await createIsolation({
    mode: options.isolated ? 'required' : 'off',
    hidden: [dataDir, join(root, '.env'), join(workspace, 'hidden.env')],
  });
  const redactor = createRedactor([
    { name: 'LINEAR_API_KEY', value: LINEAR_KEY },
    { name: 'ANTHROPIC_API_KEY', value: MODEL_KEY },
  ]);
  const restart = (changes: Partial<AgentSettings> = {}) =>
    createAgents({ dataDir, isolation, redactor, env, settings: { ...settings, ...changes } });
  const agents = restart();
  const closing = new AbortController();
  cleanups.push(async () => {
    closing.abort();
    await agents.endStray(workspace);
    await model.close();
    rmSync(root, { recursive: true, force: true });
  });

  const threadId = randomUUID();
  const request = (prompt: string, changes: Partial<TurnRequest> = {}): TurnRequest => ({
    key: randomUUID(),
    threadId,
    resume: false,
    task: 'build',
    subject: 'ENG-1',
    transcriptId: 'issue-1',
    workspace: { path: workspace, gitDirs: [gitDir] },
    access: 'write',
    passEnv: [],
    caches: [],
    prompt: async () => prompt,
    ...changes,
  });
  const has = (name: string) => existsSync(join(workspace, name));

  return {
    root,
    dataDir,
    workspace,
    gitDir,
    model,
    env,
    settings,
    agents,
    threadId,
    restart,
    request,
    has,
    turn: (prompt: string, changes: Partial<TurnRequest> = {}, signal = closing.signal) =>
      agents.runTurn(request(prompt, changes), { signal }),
    read: (name: string) => readFileSync(join(workspace, name), 'utf8'),
    write: (name: string, text: string) => writeFileSync(join(workspace, name), text),
    appears: (name: string) => until(() => has(name)),
    afterwards: (cleanup: () => unknown) => cleanups.push(cleanup),
    async transcript() {
      const events: TranscriptEvent[] = [];
      for await (const event of readTranscript(dataDir, 'issue-1')) events.push(event);
      return events;
    },
  };
}

export async function until(condition: () => boolean | Promise<boolean>) {
  const deadline = Date.now() + 60_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Still false: ${String(condition)}`);
    await sleep(20);
  }
}

export const never = { signal: new AbortController().signal };
