import { addressIn, isOnlyAnOrder } from '../../../activities/markdown/address.ts';
import { defusedMarkdown } from '../../../activities/markdown/defuse.ts';

const CASES = {
  merge: [
    '@pawl merge',
    '@Pawl, please merge it!',
    '**@pawl merge**',
    'Looks good. @pawl merge',
    'LGTM\n@pawl merge',
    'Looks good to me, @pawl merge',
    '👍🏽 :+1:\n@pawl merge\nthanks!',
    'I tried the "Pay" button, and it\'s fine.\n@pawl merge',
    'Tested on staging\n\n@pawl merge',
    'Tried at https://example.com/cart. @pawl merge',
    'Thanks!\n\n@pawl merge\n\nNice work.',
    '> Is it ready?\n\n@pawl merge',
    'https://linear.app/acme/profiles/pawl merge',
    // Copied from Pawl's own comment.
    defusedMarkdown('@pawl merge'),
  ],
  unclear_merge: [
    "Don't @pawl merge",
    'If CI passes, @pawl merge',
    '@pawl merge?',
    'She wrote: "Looks good.\n@pawl merge\n"',
    'She wrote “Looks good.\n\n@pawl merge\n\n”',
    'She wrote: Looks good. @pawl merge',
    'When QA passes, write:\n@pawl merge',
    'When QA passes, write:\n\n@pawl merge',
    'When QA passes\n@pawl merge',
    'When QA passes\n\n@pawl merge',
    'If it looks good... @pawl merge',
    'Use a command, e.g. @pawl merge',
    '@pawl merge\nafter Friday',
    '@pawl merge\n\nafter Friday',
    '1. Run QA.\n2. @pawl merge',
    '- [ ] @pawl merge',
    '@pawl merge `later`',
    '<blockquote>\n\n@pawl merge\n\n</blockquote>',
    '<code>@pawl merge</code>',
  ],
  stop: ['@pawl stop', '@pawl stop, this is the wrong repo', 'Wrong repo\n@pawl stop\nsorry'],
  build: ['@pawl build', 'The plan is fine\n@pawl build'],
  feedback: [
    '@pawl merge the two helpers into one',
    '@pawl stop using globals',
    '@pawl build it with esbuild',
    '@pawl build\nonly the first half',
    '@pawl rename it\n@pawl merge',
    'What do you think, @pawl?',
  ],
  someone_else: ['@alice merge', '@pawl-bot merge', '@pawla merge', '@pawl/core merge'],
  nobody: [
    '> @pawl merge',
    '> It said:\n@pawl merge',
    '`@pawl merge`',
    '```\n@pawl merge\n```',
    '    @pawl merge',
    'Write "@pawl merge"',
    '~~@pawl merge~~',
    '<!-- @pawl merge -->',
    '![@pawl merge](https://example.com/a.png)',
    'mail me@pawl.dev',
    'pawl merge',
  ],
};

test.each(Object.entries(CASES).flatMap(([address, texts]) => texts.map((text) => [text, address])))(
  '%j reads as %s',
  (text, address) => expect(addressIn(text)).toBe(address),
);

test.each([
  ['@pawl merge', true],
  ['**@Pawl, please stop!**', true],
  ['Rename X before anyone writes @pawl merge.', false],
  ['@pawl stop, use the v2 API instead', false],
  ['@pawl stop\n\n```\nuse(v2)\n```', false],
  ['@pawl build', false],
])('whether %j is kept from the Builder: %s', (text, isKept) => expect(isOnlyAnOrder(text)).toBe(isKept));
