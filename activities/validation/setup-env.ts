import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { isLoopback, targetOfUrl } from '../network/allowlist.ts';
import type { Intercept } from '../network/proxy.ts';
import type { Environment } from '../process/environment.ts';
import { hasSecretName } from '../secrets/known-secrets.ts';
import { removeFolder } from '../workspace/folders.ts';
import { textOf } from '../workspace/git.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { certify } from './certificates.ts';
import { type HeldSecret, relayTo } from './registry-relay.ts';
import type { ShellHost } from './shell.ts';

/*
 * `setup` runs the branch's code and its dependencies', so it gets a placeholder for each secret, on the base too.
 * No secret is then in any process, HOME, cache or kept install. Where one may be sent is never read from the branch.
 */

const URL_WITH_USER = /(https?:\/\/)([^\s/:]*)(?::([^\s/]*))?@([^\s/,|]+)/g;
/** Some hosts take a token in the place of the user's name. */
const TOKEN_AS_USER = /^[\w-]{20,}$/;
const HOST = /\/\/(?:[^\s/]*@)?(\w[\w.-]*(?::\d+)?)(?=[/\s"']|$)/g;

export interface SetupEnvRequest {
  workspace: Workspace;
  /** The variables, each with the registries that the config gives it. */
  setupEnv: Readonly<Record<string, readonly string[]>>;
  commands: readonly string[];
  /** A revision in the clone, whose `.npmrc` files are believed. */
  base: string | undefined;
}

export interface RegistryAccess {
  /** The placeholders that a registry will get the secret for, and what makes tools trust the relay. */
  env: Environment;
  intercept?: Intercept;
}

export interface SetupEnv extends RegistryAccess {
  /** The other variables, which are for `setup` alone. */
  rest: Environment;
  /** For a failure's output: what to do about the secrets that have nowhere to go. */
  advice: string | null;
  /** New, in the HOME, and removed after the work. */
  folder: string;
}

export async function withSetupEnv<T>(
  host: ShellHost,
  request: SetupEnvRequest,
  { home, signal }: { home: string; signal: AbortSignal },
  work: (given: SetupEnv) => Promise<T>,
): Promise<T> {
  const { values, secrets } = await hideSecrets(host, request, signal);
  const sent = new Set(secrets.filter(({ registries }) => registries.length > 0).map(({ name }) => name));
  const unsent = secrets.map(({ name }) => name).filter((name) => !sent.has(name));
  const secure = secrets
    .flatMap(({ registries }) => registries)
    .filter(({ protocol }) => protocol === 'https:');
  const hosts = [...new Set(secure.flatMap((url) => targetOfUrl(url)?.host ?? []))];
  await mkdir(home, { recursive: true, mode: 0o700 });
  // Earlier commands may have left a link under any name that they could guess.
  const folder = await mkdtemp(join(home, '.pawl-'));
  try {
    const certificates = hosts.length > 0 ? await certify(hosts, folder, host.env) : null;
    return await work({
      env: { ...Object.fromEntries(values.filter(([name]) => sent.has(name))), ...certificates?.env },
      rest: Object.fromEntries(values.filter(([name]) => !sent.has(name))),
      intercept: relayTo(secrets, certificates),
      advice: unsent.length === 0 ? null : adviceOn(unsent),
      folder,
    });
  } finally {
    await removeFolder(folder);
  }
}

/** For a Builder, which cannot put a private package in a lockfile without reading its registry. */
export function withRegistries<T>(
  host: ShellHost,
  request: SetupEnvRequest | undefined,
  place: { home: string; signal: AbortSignal },
  work: (access: RegistryAccess) => Promise<T>,
): Promise<T> {
  return request ? withSetupEnv(host, request, place, work) : work({ env: {} });
}

async function hideSecrets(
  host: ShellHost,
  request: SetupEnvRequest,
  signal: AbortSignal,
): Promise<{ values: [string, string][]; secrets: (HeldSecret & { name: string })[] }> {
  const secrets: (HeldSecret & { name: string })[] = [];
  function hold(name: string, value: string, registries: readonly URL[]): string {
    const placeholder = placeholderFor(`${name} ${secrets.filter((one) => one.name === name).length}`);
    secrets.push({ name, placeholder, value, registries });
    return placeholder;
  }

  async function shownOf(name: string, value: string, named: readonly string[]): Promise<string> {
    // Without isolation there is no proxy, and a command can read .env.
    if (host.isolation.kind === 'none' || value === '') return value;
    const configured = named.flatMap((one) => registryAt(one, ''));
    if (value.match(URL_WITH_USER) && (value.startsWith('http') || !hasSecretName(name)))
      return withUsersHidden(value, (secret, at) =>
        hold(name, secret, [...registryAt(at, ''), ...configured]),
      );
    if (named.length > 0) return hold(name, value, configured);
    if (!hasSecretName(name) && host.redactor.find(value) === null) return value;
    return hold(name, value, await pairedWith(name, request, signal));
  }

  const values: [string, string][] = [];
  for (const [name, named] of Object.entries(request.setupEnv)) {
    const value = host.env[name];
    if (value !== undefined) values.push([name, await shownOf(name, value, named)]);
  }
  return { values, secrets };
}

function withUsersHidden(urls: string, hide: (secret: string, origin: string) => string): string {
  return urls.replaceAll(
    URL_WITH_USER,
    (_url, scheme: string, user: string, password: string | undefined, at: string) => {
      const hidden = (part: string): string => part && hide(unescape(part), scheme + at);
      const name = !password || TOKEN_AS_USER.test(user) ? hidden(user) : user;
      return `${scheme}${name}${password === undefined ? '' : `:${hidden(password)}`}@${at}`;
    },
  );
}

/** It is base64 with no padding, for the tools that decode their secret. It never changes, since a kept HOME may hold it. */
function placeholderFor(name: string): string {
  const text = `pawl ${name}.`;
  return Buffer.from(text.padEnd(Math.ceil(text.length / 3) * 3, '.')).toString('base64');
}

/** The registries that a command of `setup`, or a line of one of the base's `.npmrc` files, names along with the variable. */
async function pairedWith(
  name: string,
  { workspace, commands, base }: SetupEnvRequest,
  signal: AbortSignal,
): Promise<URL[]> {
  const git = workspace.internal.clone.reader(signal);
  const found = base && (await git.attempt(['grep', '-hIF', '//', base, '--', ':(glob)**/.npmrc']));
  const npmrc = (found ? textOf(found.stdout) : '').split('\n').filter((line) => !/^\s*[#;]/.test(line));
  const lines = [...npmrc, ...commands.flatMap((command) => command.split(/[\n;&|]/))];
  const use = new RegExp(`\\$\\{?${name}\\b`);
  return lines
    .filter((line) => use.test(line))
    .flatMap((line) => [...line.matchAll(HOST)])
    .flatMap(([, at = '']) => registryAt(at, lines.join('\n')));
}

/** A bare host speaks HTTPS, unless `context` names it only with `http://`, or it is this machine. */
function registryAt(address: string, context: string): URL[] {
  const url = URL.parse(address.includes('://') ? address : `https://${address}`);
  const target = url && targetOfUrl(url);
  if (url === null || target === null) return [];
  if (address.includes('://') || context.includes(`https://${address}`)) return [url];
  return [
    isLoopback(target.host) || context.includes(`http://${address}/`) ? new URL(`http://${address}`) : url,
  ];
}

function adviceOn(names: readonly string[]): string {
  const line = names.map((name) => `${name}: registry.example.com`).join(', ');
  return `\`setup\` has only a placeholder for ${names.join(', ')}, and Pawl knows no registry to send the real value to. If one is needed, add \`setupEnvHosts: { ${line} }\` to the repo in pawl.yaml.`;
}
