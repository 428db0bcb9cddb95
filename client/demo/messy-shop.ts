import type { Answer, Script } from '../../sandbox/model/index.ts';

const SUM = `  let cents = 0;
  for (const line of order.lines) {
    if (line.quantity <= 0) throw new Error('A quantity must be positive.');
    cents += line.cents * line.quantity;
  }
  if (order.member && cents >= 5000) cents = Math.round(cents * 0.9);`;

const MONEY = 'export function money(cents) {\n  return `$${(cents / 100).toFixed(2)}`;\n}\n';
const invoice = (imports: string, sum: string): string =>
  `${imports}\n\nexport function invoice(order) {\n${sum}\n  return 'Due: ' + money(cents);\n}\n`;
const receipt = (imports: string, sum: string): string =>
  `${imports}\n\nexport function receipt(order) {\n${sum}\n  return order.paid ? 'Paid: ' + money(cents) : invoice(order);\n}\n`;
const from = (name: string, file = name): string => `import { ${name} } from './${file}.js';`;

export const MESSY_SHOP: Readonly<Record<string, string>> = {
  'package.json': '{ "name": "shop", "type": "module", "scripts": { "test": "node --test" } }\n',
  'src/invoice.js': invoice(from('money', 'receipt'), SUM),
  'src/receipt.js': `${receipt(from('invoice'), SUM)}\n${MONEY}`,
  'test/shop.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { receipt } from '../src/receipt.js';

const lines = [{ cents: 2500, quantity: 2 }];

test('a member saves a tenth from $50 on', () => {
  assert.equal(receipt({ lines, member: true, paid: true }), 'Paid: $45.00');
});

test('an unpaid order gets an invoice', () => {
  assert.equal(receipt({ lines }), 'Due: $50.00');
});
`,
};

const DUPLICATE = '- `src/invoice.js` and `src/receipt.js` hold the same six lines that add up an order.';
const CYCLE = '- `src/invoice.js` imports `money` from `src/receipt.js`, which imports it back.';
const CONSTANTS = '- `src/receipt.js` has the discount as bare numbers: 5000 and 0.9.';

const document = (sections: Record<string, string>): Answer[] => [
  {
    text: Object.entries(sections)
      .map(([title, body]) => `## ${title}\n\n${body}`)
      .join('\n\n'),
  },
];
const step = (id: string, description: string, file: string, outcome: string): string =>
  `### Step ID: ${id}\n\n- Description: ${description}\n- Files: \`src/invoice.js\`, \`src/receipt.js\`, \`${file}\`\n- Risk: low\n- Expected outcome: ${outcome}\n- Validation command: \`npm test\``;
const review = (score: number, remaining: string[]): Answer[] =>
  document({
    Verdict: `- PASS/FAIL: PASS\n- Architecture: ${score}/10\n- Maintainability: ${score}/10\n- Reliability: 7/10\n- Testability: 7/10`,
    'Remaining Issues': remaining.join('\n'),
    Regressions: 'None.',
  });
const edits = (files: Record<string, string>, text: string): Answer[] => [
  ...Object.entries(files).flatMap(([file_path, content]): Answer[] => [
    ...(file_path in MESSY_SHOP ? [{ tool: 'Read', input: { file_path } }] : []),
    { tool: 'Write', input: { file_path, content } },
  ]),
  { text },
];

const ANALYSES: Readonly<Record<string, Answer[]>> = {
  '01-understand': document({
    'Project Summary': 'Prints invoices and receipts for orders.',
    'Entry Points': '`receipt` in `src/receipt.js`.',
    'Module Map': '`src/invoice.js` and `src/receipt.js`.',
    'Dependency Overview': 'No packages. The two modules import each other.',
    'Key Observations': 'Both modules add up an order.',
    Uncertainty: 'Who calls `invoice` from outside.',
  }),
  '02-diagnose': document({
    'Top 5 Priorities': 'The cycle, and then the duplicate.',
    'Critical Issues': 'None.',
    'High Issues': `${CYCLE}\n${DUPLICATE}`,
    'Medium Issues': 'None.',
    'Low Issues': CONSTANTS,
    'Reliability Risks': 'The two sums can drift apart.',
  }),
  '03-architecture': document({
    'Detected Pattern': 'Two modules that each do everything.\n\n- Architecture score: 4/10',
    'Target Style': 'Documents on top of pure pricing.',
    'Layer Definitions': 'Documents may import pricing, and never the reverse.',
    Violations: CYCLE,
    'Gap Analysis': 'Pricing has no module of its own.',
  }),
  '04-plan': document({
    Summary: 'Break the cycle, then share the sum.',
    Steps: [
      step('break-cycle', 'Move `money` to a module of its own', 'src/money.js', 'No import cycle.'),
      step('share-total', 'Add up an order in one place', 'src/total.js', 'No duplicate.'),
    ].join('\n\n'),
  }),
};

const BREAK_CYCLE = edits(
  {
    'src/money.js': MONEY,
    'src/invoice.js': invoice(from('money'), SUM),
    'src/receipt.js': receipt(`${from('invoice')}\n${from('money')}`, SUM),
  },
  'Moved `money` to `src/money.js`.',
);

function shareTotal(sum: string): Answer[] {
  const [imports, call] = [`${from('money')}\n${from('total')}`, '  const cents = total(order);'];
  const files = {
    'src/total.js': `export function total(order) {\n${sum}\n  return cents;\n}\n`,
    'src/invoice.js': invoice(imports, call),
    'src/receipt.js': receipt(`${from('invoice')}\n${imports}`, call),
  };
  return edits(files, 'Both documents now call `total`. All tests pass.');
}

export const messyShopScript: Script = ({ prompt, toolResults }) => {
  const task = /Your task is ([\w-]+)/.exec(prompt)?.[1] ?? '';
  const isFirstStep = /<step>\s*### Step ID: break-cycle/.test(prompt);
  // The first try at the second step has a real bug and claims success.
  const sum = prompt.includes('did not pass') ? SUM : SUM.replace('>=', '>');
  const answers =
    ANALYSES[task] ??
    (task === '05-refactor'
      ? isFirstStep
        ? BREAK_CYCLE
        : shareTotal(sum)
      : isFirstStep
        ? review(6, [DUPLICATE, CONSTANTS])
        : review(8, [CONSTANTS.replace('receipt', 'total')]));
  const answer = answers[toolResults.length] ?? { text: 'BLOCKED: The script has no more answers.' };
  return 'status' in answer ? answer : { ...answer, model: 'scripted-model' };
};
