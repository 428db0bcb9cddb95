import { condition, proxyActivities } from '@temporalio/workflow';
import { serviceOptions } from '../../shared/activity-options.ts';
import { explain, isFailedStep } from '../../shared/failures.ts';
import { DEFAULT_WAITS } from '../../shared/waits.ts';
import type { IssueFacts } from '../facts.ts';
import { isHandled } from '../feedback.ts';
import type { SessionHint } from '../messages.ts';
import type { Observer } from '../observer.ts';
import { isStopped } from '../orders.ts';
import type { Decision } from '../route.ts';
import type { Situation } from '../situation.ts';
import { extendTrail } from '../trail.ts';
import type { Ask, AskedStatus, Saying, SessionActivities } from './activities.ts';
import { Errands } from './errands.ts';
import { asksToActOn, judgeAsk } from './judge.ts';
import { lineFor } from './lines.ts';
import { type SessionMemory, sessionOf } from './memory.ts';
import { Voice } from './voice.ts';

const KEPT_ASKS = 50;
/** How often an ask is judged anew because another move came first. */
const MAX_TRIES = 3;

interface Request {
  sessionId: string;
  ask: Ask;
}

/**
 * An issue's agent sessions. It runs beside the work, so it answers while a turn runs or waits for a slot, and it
 * reaches the work only as a person does: by a move, or by an order.
 */
export class Sessions {
  readonly #observer: Observer;
  readonly #memory: SessionMemory;
  readonly #order: (what: 'start' | 'stop') => void;
  readonly #errands = new Errands('Could not act on the agent session');
  readonly #voice = new Voice();
  readonly #unread = new Set<string>();
  /** The workflow's last decision, unless an ask has outdated it. */
  #untold: { situation: Situation; decision: Decision } | null = null;
  /** While this holds the workflow must not decide, or it would take a person's move for an app's. */
  isMoving = false;

  constructor(observer: Observer, order: (what: 'start' | 'stop') => void) {
    this.#observer = observer;
    this.#memory = observer.memory.sessions;
    this.#order = order;
  }

  get isIdle(): boolean {
    return this.#errands.isIdle && this.#voice.isIdle;
  }

  hear({ sessionId, askId }: SessionHint): void {
    if (this.#memory.heard.includes(askId) || this.#unread.has(sessionId)) return;
    this.#unread.add(sessionId);
    this.#errands.add(async () => {
      this.#unread.delete(sessionId);
      const asks = await this.#activities('Read the session').readAsks({ sessionId });
      for (const ask of asksToActOn(asks, this.#memory.heard)) {
        await this.#answer({ sessionId, ask }, ask.id);
        this.#memory.heard = [...this.#memory.heard, ask.id].slice(-KEPT_ASKS);
      }
    });
  }

  tell(situation: Situation, decision: Decision): void {
    if (sessionOf(this.#observer.memory) === null) return;
    this.#untold = { situation, decision };
    this.#errands.add(() => this.#followDecision());
  }

  async #followDecision(): Promise<void> {
    const session = sessionOf(this.#observer.memory);
    if (this.#untold === null || session === null) return;
    const { situation, decision } = this.#untold;
    const { owed } = this.#memory;
    const isHandedOver = decision.do === 'merge' || (decision.do === 'wait' && decision.reason === 'review');
    if (owed?.ask.point && situation.record && isHandedOver) {
      this.#memory.owed = null;
      if (!isHandled({ ...owed.ask.point, source: 'Linear' }, situation.record.handled))
        await this.#answer(owed, `${owed.ask.id}:owed`);
      if (this.#untold === null) return;
    }
    const line = lineFor(decision, situation, this.#memory, session.askId);
    if (line === null || line.key === this.#memory.said) return;
    this.#memory.said = line.key;
    this.#voice.say(session.id, situation.issue, line);
  }

  async #answer(request: Request, key: string, tries = 1): Promise<void> {
    const situation = await this.#read();
    if (situation === null) return;
    const { issue } = situation;
    const say = (saying: Saying): void => this.#voice.say(request.sessionId, issue, { key, saying });
    const verdict = judgeAsk(request.ask, situation, isStopped(this.#observer, situation));
    if (verdict.do === 'refuse') return say({ kind: 'refused', refusal: verdict.refusal });
    if (verdict.do === 'stop') return this.#stop(request, issue);
    if (verdict.do === 'passOn') return say(this.#passOn(request));

    say({ kind: 'accepted', next: verdict.do === 'move' ? verdict.to : 'joined' });
    if (verdict.do === 'join') return this.#adopt(request);
    const outcome = await this.#start(request, situation, verdict.to).catch(asRefusal);
    if (outcome === 'overtaken' && tries < MAX_TRIES) return this.#answer(request, `${key}:again`, tries + 1);
    if (outcome !== 'started')
      this.#voice.say(request.sessionId, issue, {
        key: `${key}:failed`,
        saying: outcome === 'overtaken' ? KEEPS_MOVING : outcome,
      });
  }

  /** Reads the issue apart from the workflow's own picture, on which a phase may be working. */
  async #read(): Promise<Situation | null> {
    const issue = await this.#observer.peek();
    if (issue === null) return null;
    const { memory, pullRequest } = this.#observer;
    const record = memory.record ?? (issue.record === 'unreadable' ? null : issue.record);
    return { issue, record, pullRequest, trail: extendTrail(memory.trail, issue.trail) };
  }

  async #start(
    request: Request,
    situation: Situation,
    to: AskedStatus,
  ): Promise<'started' | 'overtaken' | Saying> {
    const { issue, record } = situation;
    const url =
      record === null && issue.status !== to ? await this.#observer.findForeignPullRequest(issue) : null;
    if (url !== null) return { kind: 'refused', refusal: { reason: 'foreign_pull_request', url } };

    this.isMoving = true;
    try {
      const move = { issueId: issue.id, span: issue.span, to };
      const moved =
        issue.status === to ? issue : await this.#activities('Move as asked').ensureAskedMove(move);
      if (moved === null) return 'overtaken';
      const { updatedAt } = moved;
      const entered = {
        status: to,
        at: moved.trail.at(-1)?.at ?? updatedAt,
        askedBy: request.ask.by ?? undefined,
      };
      this.#observer.hear({ about: 'issue', updatedAt, entered });
      if (moved === issue && isStopped(this.#observer, situation)) this.#order('start');
      this.#memory.mutedIn = moved === issue ? null : issue.span;
      this.#adopt(request);
      return 'started';
    } finally {
      this.isMoving = false;
    }
  }

  /** A turn that runs keeps the session that it began in. */
  #passOn(request: Request): Saying {
    if (request.ask.point) this.#memory.owed = request;
    const isElsewhere = (sessionOf(this.#observer.memory)?.id ?? request.sessionId) !== request.sessionId;
    if (isElsewhere) this.#decideAgain();
    else this.#adopt(request);
    return isElsewhere
      ? { kind: 'elsewhere' }
      : { kind: 'accepted', next: request.ask.point ? 'passed_on' : 'joined' };
  }

  /** Answers once the agent has ended, so that nothing follows the answer. */
  async #stop({ sessionId, ask }: Request, issue: IssueFacts): Promise<void> {
    const { memory } = this.#observer;
    Object.assign(this.#memory, { owed: null, isStopping: true });
    this.#order('stop');
    await condition(() => memory.order !== 'stop');
    Object.assign(this.#memory, { isStopping: false, mutedIn: memory.halt?.span ?? issue.span });
    this.#untold = null;
    for (const id of new Set([sessionId, sessionOf(memory)?.id ?? sessionId]))
      this.#voice.say(id, issue, { key: ask.id, saying: { kind: 'stopped' } });
  }

  #adopt({ sessionId, ask }: Request): void {
    this.#memory.current = { id: sessionId, askId: ask.id };
    this.#decideAgain();
  }

  #decideAgain(): void {
    this.#untold = null;
    this.#observer.hear({ about: 'anything' });
  }

  #activities(summary: string): SessionActivities {
    const waits = this.#observer.issue?.policy.waits ?? DEFAULT_WAITS;
    return proxyActivities<SessionActivities>(serviceOptions(waits, summary));
  }
}

const KEEPS_MOVING: Saying = {
  kind: 'refused',
  refusal: { reason: 'error', detail: 'Someone else kept moving the issue.' },
};

function asRefusal(error: unknown): Saying {
  if (!isFailedStep(error)) throw error;
  return { kind: 'refused', refusal: { reason: 'error', detail: explain(error) } };
}
