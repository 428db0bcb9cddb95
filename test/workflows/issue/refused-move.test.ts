import { Overtaken } from '../../../workflows/issue/interruptions.ts';
import { Issue } from '../../../workflows/issue/issue.ts';
import { freshMemory } from '../../../workflows/issue/memory.ts';
import { Observer } from '../../../workflows/issue/observer.ts';
import { facts, handedOff, OTHER, pullRequest } from './situations.ts';

/** Its head was neither validated nor handed over, and the move for it was refused once. */
async function refusedOnce() {
  const observer = new Observer('issue', { ...freshMemory(), record: handedOff([]).record });
  observer.issue = facts('prOpen');
  observer.pullRequest = pullRequest({ head: OTHER });
  const move = () => new Issue(observer, 'handoff').moveTo('pmReview');
  await expect(move()).rejects.toBeInstanceOf(Overtaken);
  return { observer, move };
}

test('a second refusal of the same move needs a person', async () => {
  const { move } = await refusedOnce();
  await expect(move()).rejects.toMatchObject({ blocker: { reason: 'evidence_unmet' } });
});

test('a refusal after a push is a first one', async () => {
  const { observer, move } = await refusedOnce();
  observer.pullRequest = pullRequest({ head: 'c'.repeat(40) });
  await expect(move()).rejects.toBeInstanceOf(Overtaken);
});

test("a refusal after a person's move is a first one", async () => {
  const { observer, move } = await refusedOnce();
  observer.issue = facts('prOpen', { span: 'later' });
  await expect(move()).rejects.toBeInstanceOf(Overtaken);
});
