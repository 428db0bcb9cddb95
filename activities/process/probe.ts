import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { join } from 'node:path';
import type { Isolation } from './confinement.ts';
import { openPort, socketFolder } from './open-port.ts';
import { runProcess } from './run-process.ts';

/** Prints what worked. Each server answers with its name, so a port of that number on another loopback does not count. */
const ATTEMPTS = `
const [door, port, socket, file] = process.argv.slice(1);
const fs = require('node:fs');
for (const to of [[+door, '127.0.0.1'], [+port, '127.0.0.1'], [socket]])
  require('node:net').connect(...to).on('error', () => {}).on('data', (name) => fs.writeSync(1, name));
try { fs.writeSync(1, fs.readFileSync(file)); } catch {}
try { fs.writeFileSync(file + '.new', ''); } catch {}`;

const [DOOR, PORT, SOCKET, FILE] = [
  'the way to Pawl',
  "a port on the machine's loopback",
  'a unix socket',
  'a file outside its workspace',
];

export type ProbeFault = { kind: 'broken'; said: string } | { kind: 'leaks'; reached: string[] };

/** Runs a confined process that tries to get out, to listeners and a file that are made for it. Null if all is well. */
export async function probe(isolation: Isolation): Promise<ProbeFault | null> {
  const answering = (name: string): Server =>
    createServer((socket) => socket.on('error', () => {}).end(name));
  const folder = await socketFolder();
  const [file, path] = [join(folder, 'file'), join(folder, 'socket')];
  const [onPort, onSocket] = [answering(PORT), answering(SOCKET)];
  const door = await openPort(isolation, answering(DOOR));
  try {
    await once(onPort.listen(0, '127.0.0.1'), 'listening');
    await once(onSocket.listen(path), 'listening');
    await writeFile(file, FILE);
    const targets = [door.port, (onPort.address() as AddressInfo).port, path, file].map(String);
    const confinement = { writable: [], readable: [], ports: [door] };
    const output = { stdout: '', stderr: '' };
    const { exitCode } = await runProcess({
      argv: isolation.confine([process.execPath, '-e', ATTEMPTS, ...targets], '/', confinement),
      cwd: '/',
      env: {},
      signal: new AbortController().signal,
      timeoutMs: 30_000,
      onOutput: (stream, text) => (output[stream] += text),
    });
    const reached = [PORT, SOCKET, FILE].filter(
      (name) => output.stdout.includes(name) || (name === FILE && existsSync(`${file}.new`)),
    );
    if (reached.length > 0) return { kind: 'leaks', reached };
    if (exitCode === 0 && output.stdout.includes(DOOR)) return null;
    const silence = exitCode === 0 ? "a confined process cannot reach Pawl's proxy" : 'it gave no reason';
    return { kind: 'broken', said: output.stderr.trim().slice(0, 500) || silence };
  } finally {
    onPort.close();
    onSocket.close();
    await Promise.all([door.close(), rm(folder, { recursive: true, force: true })]);
  }
}
