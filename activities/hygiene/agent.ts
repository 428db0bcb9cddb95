import { cancellationSignal } from '@temporalio/activity';
import type { AgentAnswer, Site } from '../../workflows/hygiene/activities.ts';
import { renderPrompt } from '../agents/prompts.ts';
import type { RunContext } from '../runs/context.ts';
import { stableUuid } from '../storage/stable-id.ts';
import { topOf } from './scan/files.ts';

interface Question {
  task: 'classify' | 'rewrite';
  key: string;
  view(): Promise<object>;
  replySchema?: object;
  /** Why a reply cannot be used, or null. */
  problemWith(reply: string): string | null;
}

/** One turn of an agent that may read the whole repo, and write nothing. */
export async function askAgent(
  { config, redactor, host }: RunContext,
  { runId, root }: Site,
  question: Question,
): Promise<AgentAnswer> {
  const { task, key, replySchema } = question;
  const request = {
    key,
    threadId: stableUuid(`thread:${key}`),
    resume: false,
    task,
    subject: runId,
    transcriptId: runId,
    workspace: { path: root, gitDirs: [] },
    readable: [topOf(root)],
    access: 'read',
    passEnv: config.agent.env,
    caches: [],
    replySchema,
    prompt: async () => redactor.redact(await renderPrompt(`hygiene/${task}`, await question.view())),
  } as const;
  const {
    outcome,
    summary,
    threadUsage: usage,
  } = await host.agents.runTurn(request, { signal: cancellationSignal() });
  if (outcome !== 'replied') return { outcome: 'failed', problem: summary, usage };
  const problem = question.problemWith((await host.agents.replyOf(key)) ?? '');
  return problem === null ? { outcome: 'usable', usage } : { outcome: 'unusable', problem, usage };
}
