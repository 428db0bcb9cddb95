import { mkdir, writeFile } from 'node:fs/promises';
import type { Server } from 'node:net';
import { dirname, join } from 'node:path';
import { parseHostPattern } from '../../config/network.ts';
import type { Confinement, Isolation, OpenPort } from '../process/confinement.ts';
import { type Environment, LOOPBACK_NAMES, PROXY } from '../process/environment.ts';
import { forwarder } from '../process/forward.ts';
import { type ListeningPort, openPort } from '../process/open-port.ts';
import { isWithin, trace } from '../process/real-path.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { authorityOf, isLoopback, REGISTRIES, type Target } from './allowlist.ts';
import { findMirrors } from './mirrors.ts';
import { createProxy, type Intercept } from './proxy.ts';

/** Of one turn, or one list of commands. */
const MAX_REFUSED = 20;
/** A confined process may not listen below it, and so neither may its bridge. */
const FIRST_FREE_PORT = 1_024;

/** Takes each refused host once, as the config would name it. A stranger may have chosen the name. */
export type OnRefused = (host: string) => void;

export interface NetworkHost {
  isolation: Isolation;
  redactor: Redactor;
  /** Pawl's own. */
  env: Environment;
  onRefused?: OnRefused;
}

export interface NetworkRequest {
  /** Allowed besides the registries and mirrors. Null for no network at all. */
  hosts: readonly string[] | null;
  /** The process's environment, with its scratch HOME. */
  env: Readonly<Record<string, string>>;
  onRefused?: OnRefused;
  intercept?: Intercept;
}

export interface Network {
  /** The request's, with the way to the proxy. */
  env: Readonly<Record<string, string>>;
  /** For the confinement. */
  access: Pick<Confinement, 'ports' | 'wholeLoopback'>;
}

/** Keeps a proxy for the processes of this work alone, so that each has its own hosts and its own refusals. */
export async function withNetwork<T>(
  host: NetworkHost,
  request: NetworkRequest,
  work: (network: Network) => Promise<T>,
): Promise<T> {
  const { isolation } = host;
  if (isolation.kind === 'none') return work({ env: request.env, access: {} });
  // The machine's own proxy is out of reach, and its URL may hold a password.
  const env = Object.fromEntries(Object.entries(request.env).filter(([name]) => !PROXY.test(name)));
  // Java takes its home from /etc/passwd, and Maven would miss the mirror. It splits this variable at spaces.
  if (/^\S+$/.test(env.HOME ?? '')) env.MAVEN_OPTS = `-Duser.home=${env.HOME} ${env.MAVEN_OPTS ?? ''}`.trim();
  if (request.hosts === null) return work({ env, access: {} });

  const mirrors = await findMirrors(host.env);
  if (env.HOME) await provide(mirrors.files, env.HOME);
  const hosts = [...REGISTRIES, ...mirrors.hosts, ...request.hosts];
  const local = hosts.flatMap((one) => parseHostPattern(one) ?? []).filter((one) => isLoopback(one.host));
  const opened: ListeningPort[] = [];
  const shared: OpenPort[] = [];
  try {
    const settings = {
      hosts,
      env: host.env,
      intercept: request.intercept,
      onRefused: reporter(host, request),
    };
    const proxy = await openPort(isolation, createProxy(settings), 'proxy');
    opened.push(proxy);
    // A database's client knows nothing of proxies.
    for (const port of new Set(local.flatMap((one) => one.port ?? []))) {
      if (isolation.kind === 'seatbelt') shared.push({ port, socket: null });
      else if (port >= FIRST_FREE_PORT)
        opened.push(await openPort(isolation, toLoopback(port, request), port));
    }
    return await work({
      env: { ...mirrors.variables, ...env, ...proxyVariables(proxy.port, env) },
      access: { ports: [...shared, ...opened], wholeLoopback: local.some(({ port }) => port === null) },
    });
  } finally {
    await Promise.all(opened.map((port) => port.close()));
  }
}

export function refusalNotice(hosts: readonly string[]): string {
  return `Pawl refused connections to ${hosts.join(', ')}. To allow them, add \`${networkLine(hosts)}\` to the repo in pawl.yaml, or to \`agent\` for agents alone.`;
}

export function networkLine(hosts: readonly string[]): string {
  return `network: [${hosts.map((host) => (host.includes(':') ? `'${host}'` : host)).join(', ')}]`;
}

function toLoopback(port: number, { intercept }: NetworkRequest): Server {
  const target = { host: 'localhost', port };
  return forwarder(
    { ...target, autoSelectFamily: true },
    (dial) => intercept?.(target, async () => dial()) ?? dial(),
  );
}

function reporter(host: NetworkHost, request: NetworkRequest): (target: Target) => void {
  const told = new Set<string>();
  return (target) => {
    // With no port, the line would open every port of a machine nearby.
    const isSite = [80, 443].includes(target.port) && /\.[a-z]/.test(target.host);
    const name = host.redactor.redact(isSite ? target.host : authorityOf(target));
    if (told.has(name) || told.size >= MAX_REFUSED) return;
    told.add(name);
    request.onRefused?.(name);
    host.onRefused?.(name);
  };
}

function proxyVariables(port: number, env: Environment): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const own = LOOPBACK_NAMES.join();
  const java = [
    ...['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`),
    '-Daether.connector.http.useSystemProperties=true',
  ].join(' ');
  const urls = [
    ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy', 'YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'],
    // They win over a proxy that the machine's npmrc names.
    ['npm_config_proxy', 'npm_config_https_proxy'],
  ].flat();
  return {
    ...Object.fromEntries(urls.map((name) => [name, url])),
    // JAVA_TOOL_OPTIONS would reach every JVM, but makes each print a line.
    ...Object.fromEntries(
      ['MAVEN_OPTS', 'GRADLE_OPTS', 'SBT_OPTS'].map((name) => [name, `${env[name] ?? ''} ${java}`.trim()]),
    ),
    NO_PROXY: own,
    no_proxy: own,
    NODE_USE_ENV_PROXY: '1',
  };
}

/** A file that is there already stays, since `setup` may have added to it. */
async function provide(files: Record<string, string>, home: string): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    const path = join(home, name);
    // An earlier command may have left a link that leads out of its HOME.
    if (!isWithin(trace(dirname(path)).real, trace(home).real)) continue;
    await mkdir(dirname(path), { recursive: true })
      .then(() => writeFile(path, text, { flag: 'wx' }))
      .catch(() => {});
  }
}
