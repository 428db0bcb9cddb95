import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { connectClient, connectionOptions } from '../../../workers/temporal/connection.ts';
import { choosePorts } from '../../../workers/temporal/ports.ts';

const address = '127.0.0.1:1';
const file = fileURLToPath(import.meta.url);

test.each([
  [{}, false],
  [{ TEMPORAL_API_KEY: '', TEMPORAL_TLS: '' }, false],
  [{ TEMPORAL_TLS: 'True' }, true],
  [{ TEMPORAL_API_KEY: 'key' }, true],
  [{ TEMPORAL_API_KEY: 'key', TEMPORAL_TLS: 'false' }, false],
  [{ TEMPORAL_TLS_SERVER_NAME: 'temporal' }, { serverNameOverride: 'temporal' }],
  [{ TEMPORAL_TLS_CA: file }, { serverRootCACertificate: readFileSync(file) }],
  [
    { TEMPORAL_TLS_CLIENT_CERT_PATH: file, TEMPORAL_TLS_CLIENT_KEY_DATA: 'key' },
    { clientCertPair: { crt: readFileSync(file), key: Buffer.from('key') } },
  ],
])('TLS follows from %j', (env, tls) => {
  expect(connectionOptions({ address }, env).tls).toEqual(tls);
});

test('the API key is passed on without stray spaces', () => {
  expect(connectionOptions({ address }, { TEMPORAL_API_KEY: ' key\n' }).apiKey).toBe('key');
});

test.each([
  [{ TEMPORAL_TLS: 'maybe' }, 'TEMPORAL_TLS must be true or false'],
  [{ TEMPORAL_TLS_CLIENT_CERT_DATA: 'crt' }, 'Set TEMPORAL_TLS_CLIENT_KEY_PATH'],
  [{ TEMPORAL_TLS_SERVER_CA_CERT_PATH: `${file}.missing` }, 'TEMPORAL_TLS_SERVER_CA_CERT_PATH names no file'],
  [{ TEMPORAL_TLS_CA: file, TEMPORAL_TLS_CA_DATA: 'ca' }, 'both set'],
  [{ TEMPORAL_TLS_DISABLE_HOST_VERIFICATION: 'true' }, 'TEMPORAL_TLS_SERVER_NAME'],
])('%j is refused', (env, message) => {
  expect(() => connectionOptions({ address }, env)).toThrow(message);
});

test('an address where nothing answers is named, with its setting', async () => {
  const { port } = await choosePorts({ port: 0, uiPort: 0 });
  await expect(connectClient({ address: `127.0.0.1:${port}`, namespace: 'default' }, {})).rejects.toThrow(
    new RegExp(`No Temporal server answers at 127.0.0.1:${port}.*temporal\\.address`),
  );
});
