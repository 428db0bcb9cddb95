import { type Cli, openCli } from '../support/run-cli.ts';

let cli: Cli;
beforeAll(async () => {
  cli = await openCli();
  await cli.write('README.md', '# Shop\n');
  await cli.write(
    'watch.cjs',
    `process.on('exit', () => console.error('core:', Object.keys(require.cache).some((path) => /core-bridge.*\\.node$/.test(path))));`,
  );
});
afterAll(() => cli.close());

async function loadsCore(command: string) {
  const { stderr } = await cli.run(command.split(' '), { env: { NODE_OPTIONS: '--require ./watch.cjs' } });
  return /^core: (\w+)$/m.exec(stderr)?.[1];
}

test.each([
  '--help',
  'lifecycle show',
  'lifecycle validate README.md',
  'prodify next .',
  'prodify status .',
  'hygiene check . --scan-only',
  'hygiene status',
  'status',
])("`pawl %s` does not load Temporal's native core", async (command) => {
  expect(await loadsCore(command)).toBe('false');
});

test('a command that runs workflows does', async () => {
  await cli.useAgent('console.log("Done.")');
  await cli.write('plan.json', '{ "tasks": [{ "description": "Say done" }] }');
  expect(await loadsCore('execute plan.json')).toBe('true');
});
