import { mkdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type { Isolation } from '../../process/confinement.ts';
import type { Environment } from '../../process/environment.ts';
import { stableUuid } from '../../storage/stable-id.ts';
import { confinementOf } from '../confinement.ts';
import { missingPeer } from '../peer.ts';
import { renderPrompt } from '../prompts.ts';
import type { Provider, Turn, TurnEnd, TurnObserver } from '../provider.ts';
import { writeReplySchema } from '../reply-schema.ts';
import { endingOf } from './ending.ts';
import { codexArguments, KEY_VARIABLE } from './options.ts';
import { CODEX_PACKAGE, type CodexProgram, findCodex } from './program.ts';
import { rolloutReader } from './rollout.ts';
import { send } from './send.ts';

interface CodexSetup {
  isolation: Isolation;
  env: Environment;
}

/** OpenAI's Codex, through `codex exec`. */
export function codexProvider(setup: CodexSetup): Provider {
  return {
    async run(turn, observer) {
      const program = findCodex();
      if (program === null) return missingPeer('codex', CODEX_PACKAGE);
      const key = setup.env[KEY_VARIABLE] || setup.env.OPENAI_API_KEY;
      if (!key) {
        return {
          outcome: 'failed',
          reason: 'Codex has no key. Set CODEX_API_KEY in .env, and restart Pawl.',
        };
      }
      const ready = { ...setup, program, key };
      const ending = await converse(ready, turn, turn.thread.nativeId, observer);
      const mayBeNew = ending.outcome === 'thread_lost' && !turn.request.resume;
      return mayBeNew ? converse(ready, turn, null, observer) : ending;
    },
  };
}

async function converse(
  { isolation, env, program, key }: CodexSetup & { program: CodexProgram; key: string },
  turn: Turn,
  threadId: string | null,
  observer: TurnObserver,
): Promise<TurnEnd> {
  if (threadId === null && turn.request.resume)
    return { outcome: 'thread_lost', lossReason: 'agent_not_found' };
  const codexHome = join(turn.home, '.codex');
  await mkdir(codexHome, { recursive: true });
  // Codex has no idempotency key, so the prompt carries one.
  const marker = `<!-- turn ${stableUuid(turn.request.key)} -->`;
  const readRollout = rolloutReader(codexHome, marker);
  let told = '';
  async function tally(id: string): Promise<void> {
    const { model, tokens } = await readRollout(id);
    const change = {
      ...(model !== null && { model, answeredBy: model }),
      ...(tokens !== null && {
        spend: { costUsd: null, inputTokens: tokens.input_tokens, outputTokens: tokens.output_tokens },
      }),
    };
    if (JSON.stringify(change) === told) return;
    told = JSON.stringify(change);
    observer.alive();
    await observer.learned(change);
  }

  // A killed worker's agent may have spent more than the journal knows.
  if (threadId !== null) await tally(threadId);
  const delivered = threadId !== null && (await readRollout(threadId)).delivered;
  const schemaPath = await writeReplySchema(turn);
  const args = codexArguments(turn, {
    baseUrl: env.OPENAI_BASE_URL || 'https://api.openai.com/v1',
    isolated: isolation.kind !== 'none',
    schemaPath,
    threadId,
  });
  const cwd = turn.request.workspace.path;
  const confinement = confinementOf(turn, [
    program.folder,
    ...(schemaPath === undefined ? [] : [schemaPath]),
  ]);
  const PATH = [turn.env.PATH, program.tools].filter(Boolean).join(delimiter);
  const exit = await send(
    {
      argv: isolation.confine([program.binary, ...args], cwd, confinement),
      cwd,
      env: { ...turn.env, PATH, CODEX_HOME: codexHome, [KEY_VARIABLE]: key },
      signal: turn.signal,
      text: delivered ? await renderPrompt('continue', {}) : `${turn.prompt}\n\n${marker}`,
      tally,
    },
    observer,
  );
  // After a good turn it holds only Codex's own notices.
  if (!exit.completed) observer.stderr(exit.stderr);
  return endingOf(exit);
}
