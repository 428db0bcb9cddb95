import { condition, log, setHandler, workflowInfo } from '@temporalio/workflow';
import { explain, isFailedStep, lacksKey } from '../shared/failures.ts';
import { renew } from '../shared/renew.ts';
import { DEFAULT_WAITS } from '../shared/waits.ts';
import { takeUp } from './attempt.ts';
import { display } from './display.ts';
import { identifyReturner } from './grant.ts';
import { nextLook, unlessHeld } from './hold.ts';
import { Issue } from './issue.ts';
import { withFeedback } from './listen.ts';
import { freshMemory, type IssueMemory } from './memory.ts';
import { hintSignal, startSignal, stopSignal } from './messages.ts';
import { Observer } from './observer.ts';
import { isStopped, obey } from './orders.ts';
import { perform } from './perform.ts';
import { type Decision, isOffered, route, type Work } from './route.ts';
import { sessionOf } from './session/memory.ts';
import { Sessions } from './session/sessions.ts';
import type { Situation } from './situation.ts';
import { describeDecision, reasonOf } from './wording.ts';

export interface IssueInput {
  issueId: string;
  memory?: IssueMemory;
}

/** Work that starts over this often, with no move and no wait between, is going nowhere. */
const MAX_TURNS_IN_PLACE = 8;

/** One issue's whole life: read, decide, act, and wait for news. */
export async function issueWorkflow({ issueId, memory = freshMemory() }: IssueInput): Promise<void> {
  const observer = new Observer(issueId, memory);
  const order = (what: IssueMemory['order']): void => {
    memory.order = what;
    observer.distrust();
  };
  const sessions = new Sessions(observer, order);
  setHandler(hintSignal, (hint) => (hint.about === 'session' ? sessions.hear(hint) : observer.hear(hint)));
  setHandler(startSignal, ({ takeOver }) => order(takeOver ? 'takeOver' : 'start'));
  setHandler(stopSignal, () => order('stop'));
  const isCalled = (): boolean => observer.hasNews || observer.hasEvidenceNews || memory.order !== null;
  const isRenewalDue = (): boolean => workflowInfo().continueAsNewSuggested && sessions.isIdle;

  for (;;) {
    const next = await step(observer, sessions);
    if (next === 'leave') await condition(() => sessions.isIdle || isCalled());
    if (next === 'leave' && !isCalled()) return;
    if (next !== 'leave' && next !== 'again') {
      memory.turnsInPlace = 0;
      const isDue = (): boolean => isCalled() || isRenewalDue();
      await (next === 'wait' ? condition(isDue) : condition(isDue, next.lookAgainIn));
    }
    // Hints need not be handed on: the new run begins with a read.
    if (isRenewalDue()) await renew<typeof issueWorkflow>({ issueId, memory });
  }
}

async function step(
  observer: Observer,
  sessions: Sessions,
): Promise<'again' | 'wait' | 'leave' | { lookAgainIn: number }> {
  try {
    await observer.catchUp();
    await condition(() => !sessions.isMoving);
    if (observer.situation === null) {
      observer.memory.order = null;
      return 'leave';
    }
    await obey(observer, observer.situation);
    await identifyReturner(observer, observer.situation);
    const decision = await decide(observer, observer.situation);
    show(observer, observer.situation, decision);
    sessions.tell(observer.situation, decision);
    const lookAgainIn = ('lookAgainIn' in decision && decision.lookAgainIn) || nextLook(observer, decision);
    if (lookAgainIn !== null) return { lookAgainIn };
    if (decision.do === 'wait' || decision.do === 'leave') return decision.do;
    await work(observer, observer.situation, decision);
    return 'again';
  } catch (error) {
    if (!isFailedStep(error)) throw error;
    return lacksKey(error) ? awaitKey(observer) : giveUpUntilCalled(observer, explain(error));
  }
}

async function decide(observer: Observer, situation: Situation): Promise<Decision> {
  const { issue, record } = situation;
  const { byHand } = observer.memory;
  const foreignPullRequest =
    record === null && isOffered(situation, byHand) ? await observer.findForeignPullRequest(issue) : null;
  const decision = route(situation, { byHand, stopped: isStopped(observer, situation), foreignPullRequest });
  return unlessHeld(observer, situation, await withFeedback(observer, situation, decision));
}

function show(observer: Observer, situation: Situation, decision: Decision): void {
  const { halt } = observer.memory;
  const detail = describeDecision(decision, situation);
  if (halt?.error && halt.span === situation.issue.span)
    display(situation, 'error', `${halt.error} ${detail}`);
  else display(situation, reasonOf(decision), detail);
}

async function work(observer: Observer, situation: Situation, decided: Work): Promise<void> {
  const { memory } = observer;
  const claimed = takeUp(situation);
  memory.record = { ...claimed.record, session: sessionOf(memory) };
  observer.pullRequest = claimed.pullRequest;
  memory.turnsInPlace += 1;
  const next: Work =
    memory.turnsInPlace > MAX_TURNS_IN_PLACE ? { do: 'block', blocker: { reason: 'no_progress' } } : decided;
  await perform(new Issue(observer, reasonOf(next)), next);
}

/** A key has stayed refused past a step's deadline. The issue keeps its status, and the step begins again. */
function awaitKey(observer: Observer): { lookAgainIn: number } {
  const { situation } = observer;
  observer.distrust();
  if (situation) display(situation, 'key_refused', 'Waiting for a key to be replaced. See `pawl status`.');
  return { lookAgainIn: (situation?.issue.policy.waits ?? DEFAULT_WAITS).retry };
}

/** Linear or GitHub refused a read for good, or stayed away past the deadline. The next hint tries again. */
function giveUpUntilCalled(observer: Observer, cause: string): 'wait' {
  const { memory, situation } = observer;
  log.error('Could not read the issue', { cause });
  if (memory.order === 'stop' && situation) memory.halt = { span: situation.issue.span, error: null };
  memory.order = null;
  observer.distrust();
  observer.listensFor = 'feedback';
  if (situation)
    display(situation, 'error', `${cause} Once that is mended, run \`pawl start ${situation.issue.key}\`.`);
  return 'wait';
}
