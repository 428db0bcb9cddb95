import { cancellationSignal } from '@temporalio/activity';
import type { AgentAnswer, Site } from '../../workflows/hygiene/activities.ts';
import { renderPrompt } from '../agents/prompts.ts';
import type { RunContext } from '../runs/context.ts';
import { stableUuid } from '../storage/stable-id.ts';
import { topOf } from './scan/files.ts';

/** The task that each prompt goes by. To an agent, a rewrite is one more document to generate. */
const TASKS = { classify: 'classify', rewrite: 'generate' } as const;

interface Question {
  prompt: keyof typeof TASKS;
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
  const { prompt, key, replySchema } = question;
  const request = {
    key,
    threadId: stableUuid(`thread:${key}`),
    resume: false,
    task: TASKS[prompt],
    subject: runId,
    transcriptId: runId,
    workspace: { path: root, gitDirs: [] },
    readable: [topOf(root)],
    access: 'read',
    passEnv: config.agent.env,
    caches: [],
    replySchema,
    prompt: async () => redactor.redact(await renderPrompt(`hygiene/${prompt}`, await question.view())),
  } as const;
  const { outcome, summary } = await host.agents.runTurn(request, { signal: cancellationSignal() });
  if (outcome !== 'replied') return { outcome: 'failed', problem: summary };
  const problem = question.problemWith((await host.agents.replyOf(key)) ?? '');
  return problem === null ? { outcome: 'usable' } : { outcome: 'unusable', problem };
}
