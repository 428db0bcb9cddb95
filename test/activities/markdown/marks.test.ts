import { gistOf } from '../../../activities/issue/wording/comments.ts';
import { splitAtMark } from '../../../activities/markdown/marks.ts';

test.each([
  ['BLOCKED: Which colour?', '', 'Which colour?'],
  ['I drafted it.\nBLOCKED: Which colour?', 'I drafted it.', 'Which colour?'],
  ['I drafted it.\r\n\r\n**BLOCKED:** Which?\r\nRed or blue?', 'I drafted it.', 'Which?\nRed or blue?'],
  ['Hm.\n\n**BLOCKED**: Which colour?', 'Hm.', 'Which colour?'],
  ['Hm.\n\n**BLOCKED: Which colour?**', 'Hm.', '**Which colour?**'],
  ['Hm.\n\n## BLOCKED:\n\nWhich colour?', 'Hm.', 'Which colour?'],
  ['> The issue says red.\nBLOCKED: Which red?', '> The issue says red.', 'Which red?'],
  ['```\nBLOCKED: a log\n```\nBLOCKED: Why?', '```\nBLOCKED: a log\n```', 'Why?'],
])('%j asks a question', (reply, before, after) => {
  expect(splitAtMark(reply, 'BLOCKED')).toEqual({ before, after });
});

test.each([
  'The job prints BLOCKED: when it waits.',
  'It prints:\n\n```\nBLOCKED: waiting\n```',
  'It prints:\n\n    BLOCKED: waiting',
  '> BLOCKED: was my last reply.',
  '`BLOCKED:` is handled now.',
  'Blocked: nothing.',
])('%j asks none', (reply) => {
  expect(splitAtMark(reply, 'BLOCKED')).toBeNull();
});

test.each([
  ['# Summary\n\nAdds coupons\nto the cart.\n\nMore.', 'Adds coupons to the cart.'],
  ['```\nnever closed', null],
  [
    `Coupons now apply before tax, and not after it. ${'More. '.repeat(9)}${'x'.repeat(200)}`,
    /^Coupons.*More\.$/,
  ],
  ['x'.repeat(500), /^x{159}…$/],
])('a handoff starts with one short line of %#', (account, gist) => {
  expect(gistOf(account)).toEqual(gist instanceof RegExp ? expect.stringMatching(gist) : gist);
});
