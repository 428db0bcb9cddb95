import type { Script } from '../../sandbox/model/index.ts';

const RELEASING =
  'To release, merge to main and wait for the checks, then tag the commit and watch the deploy reach every region.';

/** A small repo whose docs have aged. */
export const STALE_REPO: Readonly<Record<string, string>> = {
  'package.json': '{ "name": "shop", "scripts": { "test": "node --test" } }\n',
  'src/cart.js': 'export const total = (items) => items.reduce((sum, item) => sum + item.price, 0);\n',
  'README.md':
    '# Shop\n\nStart with [the set-up guide](docs/install.md).\n\nSee [releasing](docs/releasing.md).\n',
  'AGENTS.md':
    '# Notes for agents\n\nPrices are whole cents.\n\nBefore each commit, run `npm run lint:all` and mend all that it finds.\n',
  'docs/setup.md': `# Set-up\n\nClone the repo, and run \`npm test\`.\n\n${RELEASING}\n`,
  'docs/releasing.md': `# Releasing\n\n${RELEASING}\n`,
  'docs/cart-plan.md': '# Plan: the cart\n\n- [x] Add up the prices\n- [x] Ship it\n',
};

const lines = (start_line: number, end_line: number): object => ({ start_line, end_line });

const PROPOSALS = [
  {
    path: 'README.md',
    category: { class: 'stale', subtype: 'broken-reference' },
    reason: 'The guide is now docs/setup.md.',
    exact_edit: {
      kind: 'replace-link',
      anchor: lines(3, 3),
      text: 'Start with [the set-up guide](docs/setup.md).',
    },
  },
  {
    path: 'docs/setup.md',
    category: { class: 'bloat', subtype: 'duplicate' },
    reason: 'docs/releasing.md says the same.',
    exact_edit: { kind: 'remove-duplicate', anchor: lines(4, 5) },
  },
  {
    path: 'docs/releasing.md',
    category: { class: 'bloat', subtype: 'duplicate' },
    reason: 'docs/setup.md says the same.',
    exact_edit: { kind: 'remove-duplicate', anchor: lines(2, 3) },
  },
  {
    path: 'AGENTS.md',
    category: { class: 'stale', subtype: 'contradicted' },
    reason: 'The repo has no lint script.',
    exact_edit: { kind: 'delete-range', anchor: lines(4, 5) },
  },
  {
    path: 'docs/cart-plan.md',
    category: { class: 'stale', subtype: 'completed-plan' },
    reason: 'Every task is done.',
    exact_edit: { kind: 'move-to-archive' },
  },
];

/** It asks to remove both copies of a paragraph, which code must catch. */
export const staleDocsScript: Script = () => ({ tool: 'StructuredOutput', input: { proposals: PROPOSALS } });
