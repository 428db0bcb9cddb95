import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { InputError } from '../../config/input-error.ts';
import { errorCode } from '../../config/text-file.ts';

export const LOOPBACK = '127.0.0.1';

export interface Ports {
  port: number;
  uiPort: number;
}

/** Checks the ports that config names, and picks a free one for each 0. */
export async function choosePorts(wanted: Ports): Promise<Ports> {
  if (wanted.port !== 0 && wanted.port === wanted.uiPort) {
    throw new InputError(`temporal.port and temporal.uiPort are both ${wanted.port}. Change one of them.`);
  }
  const port = await choosePort('temporal.port', wanted.port, wanted.uiPort);
  return { port, uiPort: await choosePort('temporal.uiPort', wanted.uiPort, port) };
}

async function choosePort(setting: string, wanted: number, other: number): Promise<number> {
  if (wanted === 0) return freePort(other);
  const refusal = await tryToBind(wanted);
  if (refusal === null) return wanted;
  const fault = refusal === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${refusal})`;
  throw new InputError(
    `Port ${wanted} ${fault}. Stop what holds it, or set ${setting} in pawl.yaml to another port (0 picks a free one).`,
  );
}

// Below the range that the system hands out, from which the server takes five more ports before ours.
async function freePort(other: number): Promise<number> {
  let refusal: string | null = null;
  for (let tries = 0; tries < 100; tries++) {
    const port = randomInt(20_000, 32_000);
    refusal = await tryToBind(port);
    if (refusal === null && port !== other) return port;
  }
  throw new InputError(
    `No port on ${LOOPBACK} could be opened (${refusal}). Set temporal.port and temporal.uiPort.`,
  );
}

async function tryToBind(port: number): Promise<string | null> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    return String(errorCode(error));
  }
  await once(server.close(), 'close');
  return null;
}

export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
