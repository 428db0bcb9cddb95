import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Options } from '@anthropic-ai/claude-agent-sdk';
import type { Environment } from '../../process/environment.ts';
import type { Turn } from '../provider.ts';

const SWITCHES = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_TELEMETRY: '1',
  DISABLE_ERROR_REPORTING: '1',
  DISABLE_AUTOUPDATER: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  ENABLE_TOOL_SEARCH: 'false',
  // A turn ends with its reply, so nothing may be left to report later.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
};

const READING_TOOLS = ['Read', 'Grep', 'Glob'];

/** No rule allows a file tool more than the readable files, so Claude refuses each outside the workspace, with or without isolation. */
const PERMISSIONS: Record<Turn['request']['access'], Options> = {
  read: { tools: READING_TOOLS, permissionMode: 'dontAsk' },
  write: {
    tools: [...READING_TOOLS, 'Edit', 'Write', 'NotebookEdit', 'Bash'],
    permissionMode: 'acceptEdits',
    allowedTools: ['Bash'],
  },
};

/**
 * Claude runs this script before each shell command, so that a repo's tests do not find a model to call. Its own
 * scrubbing would leave files in the workspace.
 */
export async function writeShellSetup({ folder, env, relay }: Turn): Promise<string> {
  const path = join(folder, 'shell-setup.sh');
  const hidden = Object.keys(relay.variables.own).filter((name) => env[name] === undefined);
  await writeFile(path, hidden.map((name) => `unset ${name}\n`).join(''));
  return path;
}

/** A rule is a gitignore pattern, in which `?` stands in for each character that has a meaning of its own. */
function readRule(path: string): string {
  return `Read(/${path.replaceAll(/[\\*[\]()]/g, '?')})`;
}

export function claudeOptions(
  turn: Turn,
  { env, shellSetup, instructions }: { env: Environment; shellSetup: string; instructions: string },
): Options {
  const { workspace, access, replySchema, readable = [] } = turn.request;
  return {
    ...PERMISSIONS[access],
    cwd: workspace.path,
    model: turn.thread.model ?? undefined,
    systemPrompt: { type: 'preset', preset: 'claude_code', append: instructions },
    outputFormat: replySchema && { type: 'json_schema', schema: { ...replySchema } },
    permissionPrompts: 'none',
    // Otherwise the repo's hooks and MCP servers would run.
    settingSources: [],
    strictMcpConfig: true,
    // Otherwise `@path` in an issue would attach that file, and a leading `/` would run a command.
    verbatimPrompts: true,
    // Claude sweeps threads after 30 days, and a review can take longer.
    settings: { cleanupPeriodDays: 36_500, permissions: { allow: readable.map(readRule) } },
    settingsDelivery: 'initialize',
    env: {
      ...turn.env,
      ...turn.relay.variables.own,
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES || undefined,
      ...SWITCHES,
      CLAUDE_CONFIG_DIR: join(turn.home, '.claude'),
      CLAUDE_ENV_FILE: shellSetup,
    },
  };
}
