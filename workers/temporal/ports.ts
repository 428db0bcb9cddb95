import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { InputError } from '../../config/input-error.ts';
import { errorCode } from '../../config/text-file.ts';

export const LOOPBACK = '127.0.0.1';

/** From the Fetch standard's list of bad ports, those that a user may open and that a desktop seldom needs. */
const BROWSERS_REFUSE = [6665, 6666, 6667, 6668, 6669, 6566, 6697, 10_080, 3659, 4045, 1719, 1720, 1723];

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

/** For a listener that cannot be hidden, and that no web page may reach. Null if all are in use. */
export async function portThatBrowsersRefuse(): Promise<number | null> {
  // Servers that start together must not all pick the first.
  const first = randomInt(BROWSERS_REFUSE.length);
  for (const port of [...BROWSERS_REFUSE.slice(first), ...BROWSERS_REFUSE.slice(0, first)])
    if ((await tryToBind(port)) === null) return port;
  return null;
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
