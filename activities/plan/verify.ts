import { existsSync } from 'node:fs';
import { cancellationSignal } from '@temporalio/activity';
import type { Verdict } from '../../workflows/plan/activities.ts';
import type { FileCheck } from '../../workflows/plan/result.ts';
import { startOf } from '../agents/excerpt.ts';
import { artifactOf, collect, type Collected } from './files/collect.ts';
import { obstacleTo, placeFiles } from './files/place.ts';
import { checkSyntax } from './files/syntax.ts';
import { claimsOf } from './format/faults.ts';
import type { RunningTask } from './running-task.ts';
import { commandsOf, needingConsent, runVerifyCommands } from './verify-commands.ts';
import { destinationOf } from './workspace.ts';

const MAX_REASON_LENGTH = 4000;

/** Judges what one turn left, and completes the task if it passes. */
export async function verify(running: RunningTask, attempt: number): Promise<Verdict> {
  const { context, execution, store, plan, task, index } = running;
  if ((await store.resultOf(index))?.status === 'completed') return { outcome: 'completed' };
  const output = await context.host.agents.replyOf(running.turnKey(attempt));
  const complete = async (files: Collected[], checks: FileCheck[]): Promise<Verdict> => {
    await running.end({
      status: 'completed',
      output,
      failure: null,
      artifacts: files.map(artifactOf),
      checks,
    });
    return { outcome: 'completed' };
  };

  if (execution.workspace === null || task.artifact_specs.length === 0) {
    return output ? complete([], []) : { outcome: 'refused', reason: 'The reply is empty.' };
  }
  if (!existsSync(running.work)) return { outcome: 'cleared' };
  // The command asked before it began, but isolation can be lost while a run is stopped.
  if (
    !execution.trustPlan &&
    needingConsent({ ...plan, tasks: [task] }, context.host.isolation.kind !== 'none').length > 0
  ) {
    const reason = 'A model wrote its `verify`, and there is no isolation. Run again with --trust-plan.';
    return { outcome: 'failed', reason };
  }
  // Asked first as well, since the copy for the commands would follow a link that the workspace has gained.
  const early = await obstacleIn(running, execution.workspace);
  if (early !== null) return { outcome: 'failed', reason: early };
  const { files, checks, problem } = await examine(running, attempt);
  if (problem !== null) return { outcome: 'refused', reason: problem };
  const late = await obstacleIn(running, execution.workspace);
  if (late !== null) return { outcome: 'failed', reason: late };
  // On record first, or after a crash the retry would take these files for the user's.
  await store.notePlacing(index, files.map(artifactOf));
  await placeFiles(execution.workspace, files);
  return complete(files, checks);
}

async function examine(
  running: RunningTask,
  attempt: number,
): Promise<{ files: Collected[]; checks: FileCheck[]; problem: string | null }> {
  const { config, redactor } = running.context;
  const specs = running.task.artifact_specs;
  const step = { task: running.task.id, attempt };
  const names = specs.map(({ name }) => name);
  const { files, problems } = await collect(running.work, names, { ...config.plans, redactor });
  for (const { path, bytes } of files) {
    running.tell({ type: 'written', ...step, path, bytes, text: `written ${path} (${bytes} bytes)` });
  }

  running.tell({ type: 'verification_started', ...step, text: 'verification started' });
  const checks: FileCheck[] = [];
  for (const { path, content } of files) {
    const syntax = checkSyntax(path, content);
    const commands = specs.flatMap((spec) => (spec.name === path ? commandsOf(config, spec) : []));
    if (syntax.outcome === 'failed') problems.push(`${path} does not parse: ${syntax.problem}`);
    else checks.push({ path, syntax: syntax.outcome, commands: commands.map((one) => redactor.redact(one)) });
  }
  const found =
    problems.length > 0 ? problems.join('\n') : await runVerifyCommands(running, files, cancellationSignal());
  const problem = found && startOf(redactor.redact(found), MAX_REASON_LENGTH);

  const text = `verification completed: ${problem === null ? passedText(checks) : `failed. ${problem.split('\n', 1)[0]}`}`;
  running.tell({ type: 'verification_completed', ...step, passed: problem === null, text });
  return { files, checks, problem };
}

function passedText(checks: readonly FileCheck[]): string {
  const unchecked = checks.filter(({ syntax }) => syntax === 'not checked').map(({ path }) => path);
  return unchecked.length === 0 ? 'passed' : `passed (syntax not checked: ${unchecked.join(', ')})`;
}

/** What has come in the way of the task's files since the plan began, or null. */
async function obstacleIn(running: RunningTask, root: string): Promise<string | null> {
  const { context, execution, store, plan, task } = running;
  const paths = task.artifact_specs.map(({ name }) => name);
  const writers = claimsOf(plan.tasks).filter(({ name }) => paths.includes(name));
  const own = await store.placedBy(writers.map((claim) => claim.index));
  const destination = destinationOf(context.config, { root, own, force: execution.force });
  for (const path of paths) {
    const obstacle = obstacleTo(destination, path);
    if (obstacle !== null) return `${path} ${obstacle}.`;
  }
  return null;
}
