import { randomUUID } from 'node:crypto';
import type { Options } from '@anthropic-ai/claude-agent-sdk';
import { messageOf, transient } from '../../failures.ts';
import type { Isolation } from '../../process/confinement.ts';
import type { Environment } from '../../process/environment.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { stableUuid } from '../../storage/stable-id.ts';
import { confinementOf } from '../confinement.ts';
import { renderPrompt } from '../prompts.ts';
import type { Provider, Turn, TurnEnd, TurnObserver } from '../provider.ts';
import { endingOf } from './ending.ts';
import { repoInstructions } from './instructions.ts';
import { messageReporter } from './messages.ts';
import { claudeOptions, KEY_VARIABLES, writeShellSetup } from './options.ts';
import { claudeProcess } from './process.ts';
import { send, type Sent } from './send.ts';

interface ClaudeSetup {
  isolation: Isolation;
  env: Environment;
  redactor: Redactor;
}

type Session = Pick<Options, 'resume' | 'sessionId'>;
type Say = (session: Session, text: string, uuid: string) => Promise<Sent>;

/** Claude Code, through the Agent SDK. */
export function claudeProvider(setup: ClaudeSetup): Provider {
  return {
    capsOwnCost: true,
    async run(turn, observer) {
      if (!KEY_VARIABLES.some((name) => setup.env[name])) {
        const reason = 'Claude has no key. Set ANTHROPIC_API_KEY in .env, and restart Pawl.';
        return { outcome: 'failed', reason };
      }
      const say = await prepare(setup, turn, observer);
      const { nativeId } = turn.thread;
      const resumed: TurnEnd =
        nativeId === null
          ? { outcome: 'thread_lost', lossReason: 'agent_not_found' }
          : await converse(say, { resume: nativeId }, turn);
      if (resumed.outcome !== 'thread_lost' || turn.request.resume) return resumed;

      // A session that was killed at birth can be neither resumed nor created again, so each gets a new id.
      const sessionId = randomUUID();
      await observer.learned({ nativeId: sessionId });
      return converse(say, { sessionId }, turn);
    },
  };
}

async function converse(say: Say, session: Session, turn: Turn): Promise<TurnEnd> {
  let sent = await say(session, turn.prompt, stableUuid(turn.request.key));
  if (sent.outcome === 'ignored') sent = await say(session, await renderPrompt('continue', {}), randomUUID());
  switch (sent.outcome) {
    case 'answered':
      return endingOf(sent.result, sent.fault, turn.request.replySchema !== undefined);
    case 'ignored':
      return { outcome: 'failed', reason: 'Claude exited without a reply.' };
    case 'not_started':
      return {
        outcome: 'failed',
        reason: `Claude could not start: ${messageOf(sent.error)}. If its program is missing, install Pawl again with optional dependencies.`,
      };
    case 'crashed':
      throw transient(`Claude stopped in mid-turn: ${messageOf(sent.error)}`);
  }
}

async function prepare(
  { isolation, env, redactor }: ClaudeSetup,
  turn: Turn,
  observer: TurnObserver,
): Promise<Say> {
  const { path } = turn.request.workspace;
  const shellSetup = await writeShellSetup(turn);
  const instructions = redactor.redact(await repoInstructions(path));
  const options = claudeOptions(turn, { env, shellSetup, instructions });
  const report = messageReporter(turn.thread, observer);
  // The whole binary is confined, and so its file tools are too.
  const confine = (argv: string[]): string[] =>
    isolation.confine(argv, path, confinementOf(turn, [...argv.slice(0, 1), shellSetup]));
  return (session, text, uuid) =>
    send({
      text,
      uuid,
      options: { ...options, ...session },
      child: claudeProcess(confine, observer),
      accepted: () => observer.saw({ type: 'prompt', text }),
      report,
      signal: turn.signal,
    });
}
