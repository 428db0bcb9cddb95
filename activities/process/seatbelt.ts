import { join } from 'node:path';
import type { HostView, Isolation } from './confinement.ts';
import { isWithin, trace } from './real-path.ts';

const DEVICES = ['null', 'zero', 'tty', 'stdout', 'stderr', 'fd', 'dtracehelper'].map(
  (name) => `/dev/${name}`,
);
/** Pawl's own rules go before this heading of the library's profile: after its rules for reading, since the last rule wins. */
const WRITE_RULES = '\n; File write\n';

/**
 * Confines a process on macOS, with the profile of Anthropic's sandbox runtime. Its manager keeps one policy for a whole
 * program, so Pawl calls the part that makes a profile.
 */
export async function seatbelt(view: HostView): Promise<Isolation> {
  const { wrapCommandWithSandboxMacOS } =
    await import('@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js');
  const real = (paths: readonly string[]): string[] => paths.map((path) => trace(path).real);
  return {
    kind: 'seatbelt',
    confine(argv, _cwd, { readable, writable, standIns = [], ports = [], wholeLoopback }) {
      const hidden = real(view.hidden);
      const isClosed = (path: string): boolean => view.privateFolders.includes(path) || hidden.includes(path);
      const own = (paths: readonly string[]): string[] => real(paths).filter((path) => !isClosed(path));
      const shown = own(view.shown()).filter((path) => !hidden.some((folder) => isWithin(path, folder)));
      const links = [...view.shown(), ...readable, ...writable].flatMap((path) => trace(path).links);
      const wrapped = wrapCommandWithSandboxMacOS({
        command: 'exec "$@"',
        binShell: '/bin/sh',
        needsNetworkRestriction: true,
        allowLocalBinding: wholeLoopback,
        allowUnixSockets: own(writable),
        // Go checks certificates through a system service.
        enableWeakerNetworkIsolation: ports.length > 0,
        readConfig: {
          denyOnly: ['/', ...hidden],
          allowWithinDeny: ['/dev', ...shown, ...own([...readable, ...writable])],
        },
        writeConfig: {
          allowOnly: [...DEVICES, ...own(writable)],
          denyWithinAllow: [
            ...own(writable).map((path) => join(path, '.git')),
            ...real(standIns.map(({ at }) => at)),
          ],
        },
      });
      // The library closes a hidden folder last where it lies in a readable one, and workspaces lie in dataDir.
      const withinHidden = own([...readable, ...writable]).filter((path) =>
        hidden.some((folder) => isWithin(path, folder)),
      );
      const rules = [
        ...withinHidden.map((path) => `(allow file-read* (subpath ${JSON.stringify(path)}))`),
        ...ports.flatMap(({ port }) => [
          `(allow network-bind network-inbound (local ip "localhost:${port}"))`,
          `(allow network-outbound (remote ip "localhost:${port}"))`,
        ]),
        ...new Set(links.map(({ path }) => `(allow file-read-metadata (literal ${JSON.stringify(path)}))`)),
      ];
      // The library takes two ports at most. Its profile stands in single quotes.
      const more = rules.join('\n').replaceAll("'", `'"'"'`);
      const script = wrapped.replace(WRITE_RULES, () => `\n${more}${WRITE_RULES}`);
      // The library names a TMPDIR that all its users share, and Claude has a variable of its own.
      const start = '/usr/bin/env "TMPDIR=$TMPDIR" "CLAUDE_CODE_TMPDIR=$TMPDIR" "$@"';
      return ['/bin/sh', '-c', `exec ${script} sh ${start}`, 'sh', ...argv];
    },
  };
}
