import { GET, listeners } from '../activities/network/listener.ts';
import { describeIsolated } from '../activities/process/bubblewrap.ts';
import { openDocsCli } from '../hygiene/cli.ts';
import { task } from '../support/plans.ts';
import { openShop } from '../support/prodify.ts';

const listen = listeners();

describeIsolated('a run is confined as an issue is, and names the hosts that it was refused', () => {
  test.each([
    ['Prodify', ['prodify', 'run', 'shop', '--validate', 'true']],
    ['a plan', ['execute', 'plan.json', '--workspace', 'out']],
    ['hygiene', ['hygiene', 'check', 'repo']],
  ])('%s', async (_kind, args) => {
    const [named, other] = [await listen({ host: '127.0.0.2' }), await listen({ host: '127.0.0.3' })];
    const cli = await openDocsCli();
    try {
      await openShop(cli);
      const file = await cli.write('private.txt', 'private');
      await cli.write('plan.json', JSON.stringify({ tasks: [task('a')] }));
      const script = `${GET} ${named.host}/$(cat ${file}); ${GET} ${other.host}; ${GET} --noproxy '*' ${other.host}`;
      await cli.useAgent(
        `(await import('node:child_process')).spawnSync('sh', ['-c', ${JSON.stringify(script)}]);
        console.log('BLOCKED: That is all.');`,
        { agent: { network: [named.host] } },
      );
      const { stderr } = await cli.run(args);

      expect(stderr).toContain(`add \`network: ['${other.host}']\``);
      expect(new Set(named.seen.requests.map(({ url }) => url))).toEqual(new Set(['/']));
      expect(other.seen.connections).toBe(0);
    } finally {
      await cli.close();
    }
  });
});
