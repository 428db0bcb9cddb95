import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { trace } from './real-path.ts';

const LINUX = [
  ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/nix/store', '/gnu/store', '/snap'],
  // Runtimes size their heaps and pools by these.
  ['/sys/devices/system/cpu', '/sys/devices/system/node', '/sys/fs/cgroup', '/sys/kernel/mm'],
  ['/var/cache/fontconfig', '/var/lib/ca-certificates', '/var/lib/gems', '/var/lib/ghc', '/var/lib/texmf'],
].flat();

const MACOS = [
  ['/usr', '/bin', '/sbin', '/System/Library', '/System/Cryptexes', '/System/Volumes/Preboot/Cryptexes'],
  ['Apple', 'Developer', 'Fonts', 'Frameworks', 'Java', 'Perl', 'Ruby'].map((name) => `/Library/${name}`),
  ['/Applications/Xcode.app', '/nix/store', '/var/select', '/var/db/xcode_select_link', '/var/db/timezone'],
  ['/var/db/dyld', '/Library/Preferences/com.apple.dt.Xcode.plist'],
].flat();

/** /etc also holds other programs' passwords, so only what ordinary programs read is shown. */
const SETTINGS = new RegExp(
  `^(${[
    'passwd|group|hosts|host.conf|hostname|nsswitch.conf|gai.conf|services|protocols|shells|machine-id',
    'alternatives|ld[.-].*|.*[-_](release|version)|localtime|timezone|locale.*|terminfo|mime.types|magic',
    'ca-certificates|crypto-policies|gnutls|fonts|xml|papersize|ImageMagick.*|chromium.*|firefox.*|texmf',
    'java.*|maven|gradle|python.*|perl|php.*|R|mono|dotnet|clang.*|gemrc|npmrc|pip.conf|gitconfig|gitattributes',
  ].join('|')})$`,
);
const CERTIFICATES = ['ssl', 'pki/tls'].flatMap((folder) =>
  ['certs', 'cert.pem', 'ca-bundle.pem', 'openssl.cnf', 'openssl.d'].map((name) => `${folder}/${name}`),
);

/** Where package managers keep the settings of the whole machine. */
export const MACHINE_SETTINGS = {
  npm: ['/etc/npmrc', '/usr/etc/npmrc', join(dirname(dirname(process.execPath)), 'etc', 'npmrc')],
  pip: ['/etc/pip.conf', '/etc/xdg/pip/pip.conf'],
  maven: ['/etc/maven/settings.xml'],
};
/** Homebrew's servers keep their data and sockets there. */
const SERVERS_DATA = ['/usr/local', '/opt/homebrew', '/home/linuxbrew/.linuxbrew'].map(
  (prefix) => `${prefix}/var`,
);
/** Where an installation of Node, Python, Maven, conda or git keeps its own settings. */
const OWN_SETTINGS = ['etc/npmrc', 'pip.conf', 'conf/settings.xml', '.condarc', 'etc/gitconfig'];
const CREDENTIAL = /:\/\/[^\s/]+@|\/t\/[\w-]+\/|_auth|_password|<password>|extraheader/i;
/** Backups and variants of `.env`, and the key of a GitHub app under the name that it is downloaded with. */
const LIKE_DOTENV = /^\.env(?!\.(example|sample|template|test)$)(rc$|[.~_-])|private-key\.pem$/;

/** The operating system's own files, which every confined process may read. */
export function systemPaths(): string[] {
  const names = [...readdirSync('/etc').filter((name) => SETTINGS.test(name)), ...CERTIFICATES];
  const settings = [...names, 'pki/ca-trust', 'pki/java'].map((name) => join('/etc', name));
  return [...(process.platform === 'darwin' ? MACOS : LINUX), ...settings].filter((path) => existsSync(path));
}

/** What lies within the system and the toolchain, but is not for a confined process. */
export function systemSecrets(toolchain: readonly string[]): string[] {
  const files = [
    ...Object.values(MACHINE_SETTINGS).flat(),
    '/etc/gitconfig',
    '/etc/gemrc',
    ...toolchain.flatMap((folder) => OWN_SETTINGS.map((name) => join(folder, name))),
  ].filter((file) => existsSync(file));
  return [
    ...files.map((file) => trace(file).real).filter(isSecret),
    ...SERVERS_DATA.filter((path) => existsSync(path)),
  ];
}

/** The config's folder is shown if a `command` agent's script lies there, or if it is on PATH. */
export function secretsBeside(path: string): string[] {
  const folder = dirname(path);
  if (basename(path) !== '.env' || !existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => LIKE_DOTENV.test(entry.name) && !entry.isDirectory())
    .map(({ name }) => join(folder, name));
}

/** Whether it holds a credential, or is not for every user to read. */
function isSecret(file: string): boolean {
  try {
    return (
      (statSync(file).mode & 0o004) === 0 || CREDENTIAL.test(withoutComments(readFileSync(file, 'utf8')))
    );
  } catch {
    // What Pawl cannot read, its children cannot.
    return false;
  }
}

export function withoutComments(settings: string): string {
  return settings.replaceAll(/<!--[^]*?-->|^[ \t]*[#;].*$/gm, '');
}
