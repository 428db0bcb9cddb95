import type { Checkout } from './checkout.ts';

/** A lockfile, its frozen install, and what runs a script or a tool after that. */
const NODE = [
  ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile', 'pnpm test'],
  ['.yarnrc.yml', 'yarn install --immutable', 'yarn test'],
  ['yarn.lock', 'yarn install --frozen-lockfile', 'yarn test'],
  ['bun.lock', 'bun install --frozen-lockfile', 'bun run test'],
  ['bun.lockb', 'bun install --frozen-lockfile', 'bun run test'],
  ['package-lock.json', 'npm ci', 'npm test'],
  ['npm-shrinkwrap.json', 'npm ci', 'npm test'],
] as const;
const PYTHON = [
  ['uv.lock', 'uv sync --frozen', 'uv run --no-sync pytest'],
  ['poetry.lock', 'poetry install', 'poetry run pytest'],
] as const;
const OTHERS = [
  ['go.sum', 'go mod download'],
  ['Cargo.lock', 'cargo fetch --locked'],
  ['Gemfile.lock', 'BUNDLE_FROZEN=true bundle install'],
] as const;

/** What the starting commit suggests where neither a flag nor the config names a command. */
export async function obviousCommands(checkout: Checkout): Promise<{ setup: string[]; validate: string[] }> {
  const files = ((await checkout.ask('ls-tree', '-r', '-z', '--name-only', checkout.head)) ?? '').split('\0');
  const read = async (name: string): Promise<string> =>
    (await checkout.ask('cat-file', 'blob', `${checkout.head}:${name}`)) ?? '';
  return commandsFor(files, read);
}

/** The same for any tree. `read` gives a file's text, which is empty if there is no such file. */
export async function commandsFor(
  files: readonly string[],
  read: (name: string) => Promise<string>,
): Promise<{ setup: string[]; validate: string[] }> {
  const has = (name: string): boolean => files.includes(name);
  const [node, python] = [NODE.find(([lock]) => has(lock)), PYTHON.find(([lock]) => has(lock))];
  const tests = [
    hasTestScript(await read('package.json')) && (node?.[2] ?? 'npm test'),
    /^test *:/m.test(await read('Makefile')) && 'make test',
    has('go.mod') && 'go test ./...',
    has('Cargo.toml') && 'cargo test',
    has('.rspec') && 'bundle exec rspec',
    files.some((path) => /(^|\/)test_[^/]*\.py$|_test\.py$/.test(path)) &&
      (python?.[2] ?? 'python3 -m pytest'),
  ];
  return {
    setup: [node, python, ...OTHERS.filter(([lock]) => has(lock))].flatMap((entry) => entry?.[1] ?? []),
    validate: tests.filter((command) => command !== false).slice(0, 1),
  };
}

function hasTestScript(manifest: string): boolean {
  try {
    const script = (JSON.parse(manifest.trim()) as { scripts?: { test?: unknown } }).scripts?.test;
    return typeof script === 'string' && script.trim() !== '' && !script.includes('no test specified');
  } catch {
    return false;
  }
}
