import { approvedCommit, gistOf } from './walk-judge.ts';

const handoff = (commit: string, seconds = '0.1') =>
  `## Ready for review\n\n**What changed:** It works.\n\n**What to do:** Review [acme/west#2](http://127.0.0.1/2), at commit \`${commit}\`.\n\n(${seconds} s)`;
const APPROVAL = ['Engineering Review', 'Ready to Merge'];

/** A word in lower case is the handoff of that commit. Any other is a move. */
function judge(story: string[]) {
  const events = story.map((what, index) => ({ what, at: new Date(index * 1000).toISOString() }));
  const isCommit = ({ what }) => /^[a-z]+$/.test(what);
  return approvedCommit(
    events.filter(isCommit).map(({ what, at }) => ({ body: handoff(what), createdAt: at })),
    // Linear lists the newest first.
    events
      .filter((event) => !isCommit(event))
      .map(({ what, at }) => ({ to: what, at }))
      .toReversed(),
    events.at(-1)!.at,
  );
}

test.each([
  ['an approval', ['a', 'PM Review', ...APPROVAL, 'Merging'], 'a'],
  ['an approval of a later handoff', ['a', ...APPROVAL, 'b', ...APPROVAL, 'Merging'], 'b'],
  ['a withdrawal that crosses the merge', ['a', ...APPROVAL, 'Merging', 'PM Review'], 'a'],
  ['a withdrawn approval', ['a', ...APPROVAL, 'PM Review', 'Merging'], null],
  ['an approval of an earlier handoff', ['a', ...APPROVAL, 'Merging', 'b', 'Merging'], null],
  ['a skipped review', ['a', 'PM Review', 'Ready to Merge', 'Merging'], null],
  ['an approval withdrawn in the queue', ['a', ...APPROVAL, 'Merging', 'PM Review', 'Merging'], null],
  [
    'a step back from the review',
    ['a', 'Engineering Review', 'PM Review', 'Ready to Merge', 'Merging'],
    null,
  ],
  ['a review before the handoff', ['Engineering Review', 'a', 'Ready to Merge', 'Merging'], null],
  ['no move to Merging', ['a', ...APPROVAL, 'Blocked'], null],
  ['no handoff', [...APPROVAL, 'Merging'], null],
])("the walk's judge of merges, on %s", (_, story, commit) => {
  expect(judge(story)).toBe(commit);
});

test('a second handoff of a commit is a repeat, though its validation took longer', () => {
  expect(gistOf(handoff('a', '0.2'))).toBe(gistOf(handoff('a')));
  expect(gistOf(handoff('b'))).not.toBe(gistOf(handoff('a')));
});
