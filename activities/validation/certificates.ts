import { generateKeyPairSync, randomInt } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { execa } from 'execa';
import { messageOf, permanent } from '../failures.ts';
import type { Environment } from '../process/environment.ts';

const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];
const BUNDLE_VARIABLES = [
  ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO'],
  ['CARGO_HTTP_CAINFO', 'PIP_CERT', 'npm_config_cafile', 'HEX_CACERTS_PATH'],
].flat();
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
/** Longer than any `waits.command` or `waits.turn`. */
const DAYS = '30';

export interface Certificates {
  /** To answer in the hosts' names. */
  own: SecureContext;
  /** To check the real hosts, by what this machine trusts. */
  trusted: SecureContext;
  /** With them, a process's tools trust `own` too. */
  env: Environment;
}

/** Makes an authority that only a process with the result's `env` trusts, by files that are put in `folder`. */
export async function certify(
  hosts: readonly string[],
  folder: string,
  env: Environment,
): Promise<Certificates> {
  const [{ authority, ...own }, ca] = await Promise.all([issue(hosts, env), trustedBy(env)]);
  const [bundle, store] = [join(folder, 'trusted.pem'), join(folder, 'trusted.jks')];
  await writeFile(bundle, [authority, ...ca].join('\n'));
  await writeFile(store, javaKeyStore([authority, ...ca]));
  return {
    own: createSecureContext(own),
    trusted: createSecureContext({ ca }),
    env: {
      ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, bundle])),
      JAVA_TOOL_OPTIONS: `-Djavax.net.ssl.trustStore="${store}"`,
    },
  };
}

/** Node cannot make certificates. Strict clients, such as Python's and rustls, want every one of these extensions. */
async function issue(
  hosts: readonly string[],
  { PATH }: Environment,
): Promise<{ authority: string; cert: string; key: string }> {
  const settings = `[req]
distinguished_name = req
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[registry]
basicConstraints = critical, CA:FALSE
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
authorityKeyIdentifier = keyid
subjectAltName = ${hosts.map((host) => `${isIP(host) ? 'IP' : 'DNS'}:${host}`).join(', ')}
`;
  const key = newKey();
  const cwd = await mkdtemp(join(tmpdir(), 'pawl-keys-'));
  const openssl = async (command: string): Promise<string> =>
    (await execa('openssl', command.split(' '), { cwd, env: { PATH }, extendEnv: false })).stdout;
  const signed = (): string => `-sha256 -days ${DAYS} -set_serial ${randomInt(1, 2 ** 47)}`;
  try {
    for (const [name, text] of Object.entries({ settings, key, 'authority-key': newKey() }))
      await writeFile(join(cwd, name), text);
    await openssl(
      `req -new -x509 ${signed()} -config settings -extensions authority -key authority-key -subj /CN=Pawl -out authority`,
    );
    await openssl('req -new -config settings -key key -subj /CN=Registry -out request');
    const cert = await openssl(
      `x509 -req ${signed()} -extfile settings -extensions registry -in request -CA authority -CAkey authority-key`,
    );
    return { authority: await readFile(join(cwd, 'authority'), 'utf8'), cert, key };
  } catch (error) {
    throw permanent(
      `The secrets of \`setupEnv\` need a certificate, and \`openssl\` made none. Install it if it is missing. ${messageOf(error)}`,
    );
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

function newKey(): string {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
}

export async function trustedBy(env: Environment): Promise<string[]> {
  const files = new Set([...SYSTEM_BUNDLES, ...BUNDLE_VARIABLES.flatMap((name) => env[name] ?? [])]);
  const texts = await Promise.all([...files].map((file) => readFile(file, 'utf8').catch(() => '')));
  return [...new Set([...rootCertificates, ...texts].flatMap((text) => text.match(CERTIFICATE) ?? []))];
}

/** Java reads no PEM bundle. This is a JKS file, less the checksum, which Java skips when it is given no password. */
function javaKeyStore(certificates: readonly string[]): Buffer {
  const number = (value: number, bytes: number): Buffer =>
    Buffer.from(value.toString(16).padStart(bytes * 2, '0'), 'hex');
  const text = (value: string): Buffer[] => [number(value.length, 2), Buffer.from(value)];
  const entries = certificates.flatMap((pem, alias) => {
    const der = Buffer.from(pem.replaceAll(/-----[A-Z ]+-----/g, ''), 'base64');
    const [trustedCertificate, date] = [number(2, 4), number(0, 8)];
    return [trustedCertificate, ...text(String(alias)), date, ...text('X.509'), number(der.length, 4), der];
  });
  const [magic, version] = [number(0xfeedfeed, 4), number(2, 4)];
  return Buffer.concat([magic, version, number(certificates.length, 4), ...entries]);
}
