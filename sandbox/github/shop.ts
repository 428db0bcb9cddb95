export const SHOP_REPO = 'acme/shop';

/** The seeded project. Its tests need no install. */
export const SHOP_FILES: Record<string, string> = {
  'package.json': `{
  "name": "shop",
  "version": "1.0.0",
  "private": true,
  "type": "module",
  "scripts": {
    "test": "node --test"
  }
}
`,
  '.gitignore': 'node_modules/\n',
  'README.md': `# shop

A shopping cart. Every amount is a whole number of cents.

- \`src/prices.js\` looks up and formats prices.
- \`src/cart.js\` holds items and adds them up.

Run the tests with \`npm test\`.
`,
  'src/prices.js': `const PRICES = new Map([
  ['apple', 50],
  ['bread', 325],
  ['coffee', 1200],
]);

export function priceOf(product) {
  if (!PRICES.has(product)) throw new Error(\`Unknown product: \${product}\`);
  return PRICES.get(product);
}

export function formatPrice(cents) {
  return \`$\${(cents / 100).toFixed(2)}\`;
}
`,
  'src/cart.js': `import { priceOf } from './prices.js';

export function addItem(cart, product, quantity = 1) {
  return { ...cart, [product]: (cart[product] ?? 0) + quantity };
}

export function total(cart) {
  return Object.entries(cart).reduce((sum, [product, quantity]) => sum + priceOf(product) * quantity, 0);
}
`,
  'test/prices.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formatPrice, priceOf } from '../src/prices.js';

test('a price is shown in dollars', () => {
  assert.equal(formatPrice(priceOf('bread')), '$3.25');
});

test('an unknown product has no price', () => {
  assert.throws(() => priceOf('caviar'), /Unknown product/);
});
`,
  'test/cart.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { addItem, total } from '../src/cart.js';

test('an empty cart costs nothing', () => {
  assert.equal(total({}), 0);
});

test('the total counts every item', () => {
  assert.equal(total(addItem(addItem({}, 'apple', 3), 'bread')), 475);
});
`,
};
