import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../process/environment.ts';
import { MACHINE_SETTINGS, withoutComments } from '../process/system.ts';
import { authorityOf, targetOfUrl } from './allowlist.ts';

/** The mirrors that this machine's package managers are set to use, with no credential. */
export interface Mirrors {
  hosts: string[];
  variables: Record<string, string>;
  /** Settings for a scratch HOME, by their paths in it. */
  files: Record<string, string>;
}

const VARIABLES =
  /^((npm_config|corepack_npm|yarn|bun_config)_registry|yarn_npm_registry_server|(pip|uv)_(extra_)?index_url|uv_(default_)?index|goproxy|gosumdb|rustup_dist_server)$/i;
const URLS = /https?:\/\/[^\s"'<>,|\]]+/g;
/** A user and a password, a query, and the token that conda, Cloudsmith and Gemfury take in the path. */
const CREDENTIALS_IN_URL = new RegExp(
  [
    /(?<=:\/\/)[^\s/]*@/,
    /(?<=:\/\/\S+)\?[^\s"'<>,|\]]*/,
    /(?<=:\/\/\S+)\/t\/[\w-]+(?=\/)/,
    /(?<=\/\/dl\.cloudsmith\.io)\/(?!public\/|basic\/)[\w-]+/,
    /(?<=\.fury\.io)\/[\w-]+(?=\/\w)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

interface Manager {
  /** The user's own settings, under HOME. */
  file: string;
  /** All the places where they may be, weakest first. `own` is that file. */
  places?: (own: string, env: Environment, home: string) => (string | undefined)[];
  /** Matches the parts that name a mirror. */
  keep: RegExp;
  /** Makes a file of those parts. */
  write?: (parts: string[]) => string;
}

const MANAGERS: readonly Manager[] = [
  {
    file: '.npmrc',
    places: (own, env) => [
      ...MACHINE_SETTINGS.npm,
      env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? own,
    ],
    keep: /^[ \t]*(@[\w.-]+:)?registry *=.*/gm,
  },
  { file: '.yarnrc', keep: /^"?(@[\w.-]+:)?registry"? .*/gm },
  { file: '.yarnrc.yml', keep: /^npmRegistryServer:.*/gm },
  {
    file: '.config/pip/pip.conf',
    places: (own, env, home) => [
      ...MACHINE_SETTINGS.pip,
      join(home, '.pip/pip.conf'),
      own,
      env.PIP_CONFIG_FILE,
    ],
    keep: /^((extra[-_])?index[-_]url|trusted[-_]host) *[=:].*(\n[ \t]+\S.*)*/gm,
    // Pip refuses a key that comes twice.
    write: (parts) =>
      ['[global]', ...new Map(parts.map((part) => [part.slice(0, 5), part])).values()].join('\n'),
  },
  {
    file: '.config/uv/uv.toml',
    keep: /^(\[\[index\]\]|\[pip\]|(name|url|default|index-url) *=.*)/gm,
  },
  { file: '.config/go/env', keep: /^GO(PROXY|SUMDB)=.*/gm },
  {
    file: '.cargo/config.toml',
    keep: /^(\[(source|registries)\..*\]|(replace-with|registry|index) *=.*)/gm,
  },
  {
    file: '.m2/settings.xml',
    places: (own) => [...MACHINE_SETTINGS.maven, own],
    // Maven ships with a mirror that only blocks plain HTTP.
    keep: /<mirror>((?!<blocked>true|<\/mirror>)[^])*<\/mirror>/g,
    write: (parts) => `<settings><mirrors>${parts.toReversed().join('')}</mirrors></settings>`,
  },
  { file: '.bundle/config', keep: /^(---$|BUNDLE_MIRROR__.*)/gm },
  { file: '.condarc', keep: /^(channel_alias:.*|(default_)?channels:.*(\n *- .*)*)/gm },
];

export async function findMirrors(env: Environment): Promise<Mirrors> {
  const variables = Object.entries(env).flatMap(([name, value]) =>
    value && VARIABLES.test(name) ? [[name, value.replaceAll(CREDENTIALS_IN_URL, '')] as const] : [],
  );
  const found = await Promise.all(
    MANAGERS.map(async (one) => [one.file, await settingsOf(one, env)] as const),
  );
  const files = found.filter(([, text]) => text.match(URLS));
  const urls = [...variables, ...files].flatMap(([, text]) => text.match(URLS) ?? []);
  const targets = urls.flatMap((url) => (URL.canParse(url) && targetOfUrl(new URL(url))) || []);
  return {
    hosts: [...new Set(targets.map(authorityOf))],
    variables: Object.fromEntries(variables),
    files: Object.fromEntries(files),
  };
}

async function settingsOf({ file, places, keep, write }: Manager, env: Environment): Promise<string> {
  const home = env.HOME ?? '/nonexistent';
  const own = join(home, file);
  const paths = (places?.(own, env, home) ?? [own]).filter((path) => path !== undefined);
  const texts = await Promise.all([...new Set(paths)].map((path) => readFile(path, 'utf8').catch(() => '')));
  const parts = texts.flatMap((text) => withoutComments(text).match(keep) ?? []);
  return `${(write?.(parts) ?? parts.join('\n')).replaceAll(CREDENTIALS_IN_URL, '')}\n`;
}
