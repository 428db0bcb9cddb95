import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createIsolation } from '../../../activities/process/isolation.ts';
import { type ShellSettings, withShell } from '../../../activities/validation/shell.ts';
import { packageRoot } from '../../../config/package-root.ts';
import { servicesSchema } from '../../../config/services.ts';
import { site } from '../agents/site.ts';
import { describeIsolated } from '../process/bubblewrap.ts';
import { read, redactor, scratchFolder, signal, write } from '../workspace/project.ts';
import { GET, listeners } from './listener.ts';

const listen = listeners();

async function shellIn(root: string, env: object = {}) {
  const workspace = { path: join(root, 'work'), gitDirs: [], stateDir: join(root, 'state') };
  mkdirSync(workspace.path);
  const source = { PATH: process.env.PATH, HOME: join(root, 'home'), ...env };
  const isolation = await createIsolation({ mode: 'auto', hidden: [], env: source });
  return async (command: string, change: Partial<ShellSettings> = {}) => {
    const settings = { passEnv: [], caches: [], network: true, timeoutMs: 60_000, ...change };
    const host = { isolation, redactor, env: source };
    return (await withShell(host, workspace, settings, signal, (shell) => shell(command))).output.trim();
  };
}

describeIsolated('under isolation', () => {
  test.each(['command', 'claude', 'codex'] as const)(
    'the %s agent reaches the hosts that are named, and no other host, port, socket or file',
    async (provider) => {
      const pawl = await site(provider, { isolated: true });
      // Not in /tmp, which any confinement would hide.
      const elsewhere = mkdtempSync(join(packageRoot, 'dist', 'elsewhere-'));
      pawl.afterwards(() => rmSync(elsewhere, { recursive: true }));
      write(elsewhere, { file: 'reached\n' });
      const [namedHost, namedPort] = [await listen({ host: '127.0.0.2' }), await listen()];
      const [otherHost, otherPort] = [await listen({ host: '127.0.0.3' }), await listen()];
      const socket = await listen({ path: join(elsewhere, 's') });
      const attempts = {
        'named host': `${GET} http://${namedHost.host}`,
        'named host, tunnelled': `${GET} --proxytunnel http://${namedHost.host}`,
        'named port': `${GET} --noproxy '*' http://localhost:${namedPort.port}`,
        'other host': `${GET} http://${otherHost.host}`,
        'other host, tunnelled': `${GET} --proxytunnel http://${otherHost.host}`,
        'other host, directly': `${GET} --noproxy '*' http://${otherHost.host}`,
        'other port': `${GET} http://${otherPort.host}`,
        'other port, by the proxy': `NO_PROXY= no_proxy= ${GET} http://${otherPort.host}`,
        socket: `${GET} --unix-socket ${elsewhere}/s http://localhost`,
        file: `cat ${elsewhere}/file`,
      };
      const script = Object.entries(attempts).map(
        ([name, how]) => `${how} >/dev/null 2>&1 && echo '${name}'`,
      );
      const refused: string[] = [];
      const { summary } = await pawl.turn(`${script.join('\n')}\ntrue\n`, {
        hosts: ['127.0.0.2', `localhost:${namedPort.port}`],
        onRefused: (host) => refused.push(host),
      });

      expect(summary.split('\n')).toEqual(['named host', 'named host, tunnelled', 'named port']);
      expect([otherHost, otherPort, socket].map(({ seen }) => seen.connections)).toEqual([0, 0, 0]);
      // Nor does the agent's own program ask for a host.
      expect(refused).toEqual([otherHost.host, otherPort.host]);
    },
  );

  test("npm finds the machine's mirror, and neither its token nor the password of the machine's proxy", async () => {
    const mirror = await listen({ host: '127.0.0.2' }, (_, reply) =>
      reply.end(
        JSON.stringify({
          name: 'a',
          'dist-tags': { latest: '1.2.3' },
          versions: { '1.2.3': { name: 'a', version: '1.2.3' } },
        }),
      ),
    );
    const [root, company] = [scratchFolder(), await listen()];
    write(root, { 'home/.npmrc': `registry=http://${mirror.host}/\n//${mirror.host}/:_authToken=SECRET\n` });
    const shell = await shellIn(root, {
      ALL_PROXY: `http://me:SECRET@${company.host}`,
      NO_PROXY: '127.0.0.2',
    });
    expect(await shell('npm view a version --no-update-notifier; env | cat - ~/.npmrc | grep SECRET')).toBe(
      '1.2.3',
    );
    expect(await shell('env | grep -i proxy', { network: false })).toBe('');
  });

  test("a mirror's settings are not written through a link that a command left", async () => {
    const root = scratchFolder();
    write(root, {
      'home/.npmrc': 'registry=http://127.0.0.2:1/\n',
      'home/.config/go/env': 'GOPROXY=http://127.0.0.2:1\n',
    });
    const home = join(root, 'state', 'command-home');
    mkdirSync(home, { recursive: true });
    symlinkSync(join(root, 'planted'), join(home, '.npmrc'));
    symlinkSync(root, join(home, '.config'));
    await (
      await shellIn(root)
    )('true');
    expect([read(root, 'planted'), read(root, 'go/env')]).toEqual([null, null]);
  });

  test('a command that fails is told the line that allows the host, and `validate` has no way out', async () => {
    const { host, seen } = await listen({ host: '127.0.0.2' });
    const shell = await shellIn(scratchFolder());
    expect(await shell(`${GET} http://${host}`)).toContain(`add \`network: ['${host}']\``);
    expect(await shell(`${GET} http://${host}`, { network: false, hosts: [host] })).toBe('');
    expect(seen.connections).toBe(0);
  });

  test("a service has the proxy too, and takes its port from the machine's", async () => {
    const [outside, taken] = [await listen({ host: '127.0.0.2' }), await listen()];
    const serve = `node -e 'http.createServer((_, reply) => reply.end("own " + process.argv[1])).listen(process.env.PORT)'`;
    const services = servicesSchema.parse({
      name: 'web',
      port: taken.port,
      run: `${serve} "$(${GET} http://${outside.host})"`,
    });
    const shell = await shellIn(scratchFolder());
    expect(await shell(`${GET} http://${taken.host}`, { services, hosts: [outside.host, taken.host] })).toBe(
      'own reached',
    );
  });
});
