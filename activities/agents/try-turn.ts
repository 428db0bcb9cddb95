import { join } from 'node:path';
import { messageOf, transient } from '../failures.ts';
import { childEnvironment, type Environment } from '../process/environment.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { Claim } from './claims.ts';
import { MARK_VARIABLE } from './descendants.ts';
import type { FinishedTurn, Journal, ThreadRecord } from './journal.ts';
import type { Provider, Turn, TurnObserver } from './provider.ts';
import { openTranscript } from './transcript-writer.ts';
import { transcriptPath } from './transcript.ts';
import type { TurnRequest } from './turn-request.ts';
import { type Ending, finishTurn } from './turn-result.ts';

const INTERRUPTED_NOTE =
  'Note: an earlier try at this task was interrupted. Any edits that it made are still in place, so look at the workspace first and go on from there.';
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface TurnTools {
  dataDir: string;
  env: Environment;
  redactor: Redactor;
  journal: Journal;
  provider: Provider;
  model: string | null;
  timeoutMs: number;
}

/** One try at a turn whose place is claimed. What it learns is on disk however it ends. */
export async function tryTurn(
  tools: TurnTools,
  request: TurnRequest,
  claim: Claim,
  signal: AbortSignal,
): Promise<FinishedTurn> {
  const { journal, provider, redactor } = tools;
  const { key, threadId, task, subject } = request;
  const stored = await journal.readThread(threadId);
  const before = stored?.provider === provider.name ? stored : newThread(tools);
  if (request.resume && before.turnKeys.length === 0) {
    return finishTurn({ outcome: 'thread_lost' }, { thread: before, stderr: '', redactor });
  }

  const interrupted = before.turnKeys.includes(key);
  const asked = await request.prompt();
  const prompt = interrupted ? `${asked}\n\n${INTERRUPTED_NOTE}\n` : asked;
  signal.throwIfAborted();
  const transcript = openTranscript(transcriptPath(tools.dataDir, request.transcriptId), key, tools);
  transcript.write({
    type: 'turn_start',
    task,
    subject,
    provider: provider.name,
    threadId,
    retry: interrupted,
  });

  let thread = before;
  const update = (change: Partial<ThreadRecord>): Promise<void> => {
    thread = { ...thread, ...change };
    return journal.writeThread(threadId, thread);
  };
  await update({ turnKeys: interrupted ? before.turnKeys : [...before.turnKeys, key] });
  const observer: TurnObserver = {
    started: (agent) => claim.record(agent),
    learned: update,
    saw: (happening) => transcript.write(happening),
    stderr: (chunk) => transcript.stderr(chunk),
  };

  const folder = journal.threadFolder(threadId);
  const home = join(folder, 'home');
  const set = { [MARK_VARIABLE]: claim.mark };
  const env = childEnvironment({ source: tools.env, home, pass: request.passEnv, set });
  try {
    const turn = { request, prompt, interrupted, thread, folder, home, env, signal };
    const ending = await runToDeadline(tools, turn, observer);
    if (ending.outcome === 'thread_lost') await update(before);
    const finished = finishTurn(ending, { thread, stderr: transcript.endStderr(), redactor });
    const { outcome, summary } = finished.result;
    transcript.write({ type: 'turn_end', outcome, text: finished.reply === null ? summary : '' });
    return finished;
  } catch (error) {
    transcript.endStderr();
    transcript.write({ type: 'turn_end', outcome: 'interrupted', text: messageOf(error) });
    signal.throwIfAborted();
    // The message goes into Temporal's history, and may quote what a provider answered.
    throw redactor.find(messageOf(error)) === null ? error : transient(redactor.redact(messageOf(error)));
  }
}

async function runToDeadline(
  { provider, timeoutMs }: TurnTools,
  turn: Turn,
  observer: TurnObserver,
): Promise<Ending> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
  try {
    return await provider.run({ ...turn, signal: AbortSignal.any([turn.signal, deadline.signal]) }, observer);
  } catch (error) {
    if (!deadline.signal.aborted || turn.signal.aborted) throw error;
    return { outcome: 'timed_out', afterMs: timeoutMs };
  } finally {
    clearTimeout(timer);
  }
}

function newThread({ provider, model }: TurnTools): ThreadRecord {
  return {
    version: 1,
    provider: provider.name,
    nativeId: null,
    model,
    answeredBy: null,
    spend: { costUsd: 0, inputTokens: 0, outputTokens: 0 },
    turnKeys: [],
  };
}
