import { addressIn } from '../../../activities/markdown/address.ts';
import { defusedMarkdown } from '../../../activities/markdown/defuse.ts';

const CASES = {
  merge: [
    '@pawl merge',
    '@Pawl, please merge it!',
    '**@pawl merge**',
    'Looks good. @pawl merge',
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
    '- [ ] @pawl merge',
    '@pawl merge `later`',
    '<blockquote>\n\n@pawl merge\n\n</blockquote>',
    '<code>@pawl merge</code>',
  ],
  stop: ['@pawl stop', '@pawl stop, this is the wrong repo'],
  build: ['@pawl build'],
  feedback: [
    '@pawl merge the two helpers into one',
    '@pawl stop using globals',
    '@pawl build it with esbuild',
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
