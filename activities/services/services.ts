import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import ms from 'ms';
import { z } from 'zod';
import { packageRoot } from '../../config/package-root.ts';
import { type Service, usualPort } from '../../config/services.ts';
import { permanent, transient } from '../failures.ts';
import { SCRIPT_FILES } from '../process/bubblewrap.ts';
import type { Confinement, Isolation } from '../process/confinement.ts';
import { endMarked, MARK_VARIABLE } from '../process/descendants.ts';
import { socketName } from '../process/forward.ts';
import type { ProcessIdentity } from '../process/identity.ts';
import { runProcess } from '../process/run-process.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { KeeperOrder, KeeperReport, Program, ServiceFault } from './order.ts';
import { prepare } from './programs.ts';

const SCRIPTS = join(packageRoot, 'dist', 'activities', 'services');
const OUTPUT_CHARS = 2_000;
const PORT_TRIES = 3;

const reportSchema: z.ZodType<KeeperReport> = z.union([
  z.literal('ready'),
  z.object({ name: z.string(), exit: z.string().nullable(), output: z.string() }),
]);

interface ServicesHost {
  isolation: Isolation;
  redactor: Redactor;
}

/** Services get the folder, the environment and the confinement of the processes that they are for. */
export interface ServicesRequest {
  services: readonly Service[];
  cwd: string;
  env: Readonly<Record<string, string>>;
  confinement: Confinement;
  /** A folder of Pawl's own, which no other run uses meanwhile. */
  stateDir: string;
}

export interface RunningServices {
  variables: Readonly<Record<string, string>>;
  /** Made up for this run, so output that holds one differs between runs. */
  passwords: readonly string[];
  /** Adds what a process needs to reach them from a network of its own. */
  reach(confinement: Confinement): Confinement;
  /** Throws if one has ended by itself, so that what failed for want of it does not get the blame. */
  assertRunning(): void;
}

/** A service with a `run` has failed. That may be the repo's own code, which the work can break and fix. */
export class BrokenService extends Error {
  readonly command: string;

  constructor(message: string, command: string) {
    super(message);
    this.command = command;
  }
}

/** Starts the services afresh, does the work once all are ready, and settles once nothing of them is left. */
export async function withServices<T>(
  host: ServicesHost,
  request: ServicesRequest,
  signal: AbortSignal,
  work: (services: RunningServices) => Promise<T>,
): Promise<T> {
  const { isolation } = host;
  const { services } = request;
  if (services.length === 0)
    return work({ variables: {}, passwords: [], reach: (own) => own, assertRunning() {} });
  // Each process then has a loopback of its own, and only a socket in a folder leads from one to another.
  const isPrivate = isolation.kind === 'bubblewrap';
  const sockets = isPrivate ? join(request.stateDir, 'service-sockets') : null;
  for (let tries = 1; ; tries++) {
    const { programs, variables, passwords } = await prepareAll(request, isPrivate);
    // Under bubblewrap, that is the keeper's own /tmp.
    const order = { folder: `/tmp/pawl-services-${randomUUID()}`, sockets, programs };
    const keeper = await startKeeper(host, request, order, signal);
    try {
      const first = await keeper.firstReport;
      if (first === 'ready') {
        const ports = programs.map(({ port }) => ({
          port,
          socket: sockets && join(sockets, socketName(port)),
        }));
        return await work({
          variables,
          passwords,
          reach: (own) => ({ ...own, ports: [...(own.ports ?? []), ...ports] }),
          assertRunning() {
            const [fault] = keeper.faults;
            if (fault) throw failure(host, services, fault, `${fault.exit} while it was in use`);
          },
        });
      }
      // Another program can take a free port before the service does.
      if (!isPrivate && tries < PORT_TRIES && /already in use|EADDRINUSE/i.test(first.output)) continue;
      const timeout = ms(programs.find(({ name }) => name === first.name)?.timeoutMs ?? 0, { long: true });
      throw failure(
        host,
        services,
        first,
        first.exit ? `${first.exit} before it was ready` : `was not ready after ${timeout}`,
      );
    } finally {
      await keeper.stop();
    }
  }
}

/** On the machine's own network a service gets a free port, and a password that keeps other runs out. */
async function prepareAll(
  { services, env }: ServicesRequest,
  isPrivate: boolean,
): Promise<{ programs: Program[]; variables: Record<string, string>; passwords: string[] }> {
  const programs: Program[] = [];
  const variables: Record<string, string> = {};
  const passwords: string[] = [];
  const mark = { [MARK_VARIABLE]: randomUUID() };
  for (const [index, service] of services.entries()) {
    const port = isPrivate ? usualPort(service, index) : await freePort();
    const password = isPrivate ? null : randomBytes(16).toString('hex');
    const prepared = await prepare(service, { port, password }, { ...env, ...variables, ...mark });
    programs.push(prepared.program);
    Object.assign(variables, prepared.variables);
    if (password !== null) passwords.push(password);
  }
  return { programs, variables, passwords };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

interface Keeper {
  firstReport: Promise<KeeperReport>;
  faults: readonly ServiceFault[];
  stop(): Promise<void>;
}

async function startKeeper(
  { isolation, redactor }: ServicesHost,
  { cwd, confinement }: ServicesRequest,
  order: KeeperOrder,
  signal: AbortSignal,
): Promise<Keeper> {
  const sockets = order.sockets === null ? [] : [order.sockets];
  const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });
  for (const folder of sockets) await remove(folder).then(() => mkdir(folder, { recursive: true }));

  const stopping = new AbortController();
  const faults: ServiceFault[] = [];
  const output = { stdout: '', stderr: '' };
  let identity: ProcessIdentity | undefined;
  let announce: (report: KeeperReport) => void;
  const reported = new Promise<KeeperReport>((resolve) => (announce = resolve));
  const ended = runProcess({
    argv: isolation.confine([process.execPath, join(SCRIPTS, 'keeper-main.js')], cwd, {
      ...confinement,
      writable: [...confinement.writable, ...(order.sockets === null ? [order.folder] : sockets)],
      readable: [...confinement.readable, SCRIPTS, ...SCRIPT_FILES],
      // A service takes its port, even one that the config leads to the machine's loopback.
      ports: [...(confinement.ports ?? []), ...order.programs.map(({ port }) => ({ port, socket: null }))],
      asNobody: true,
    }),
    cwd,
    env: {},
    input: JSON.stringify(order),
    signal: AbortSignal.any([signal, stopping.signal]),
    timeoutMs: Infinity,
    onStart: async (started) => void (identity = started),
    onOutput(stream, text) {
      output[stream] += text;
      const lines = output.stdout.split('\n');
      output.stdout = lines.pop() ?? '';
      for (const report of lines.filter(Boolean).map((line) => reportSchema.parse(JSON.parse(line)))) {
        if (report !== 'ready') faults.push(report);
        announce(report);
      }
    },
  }).then(({ exitCode }): ServiceFault => {
    if (exitCode === null) throw transient("The process that keeps the repo's services was killed.");
    const names = order.programs.map(({ name }) => name).join('`, `');
    return { name: names, exit: `exited with code ${exitCode}`, output: redactor.redact(output.stderr) };
  });
  const lost = { name: order.programs[0]?.name ?? '', exit: 'was killed', output: '' };
  const gone = ended.catch(() => lost).then((fault) => faults.push(fault));

  return {
    firstReport: Promise.race([reported, ended]),
    faults,
    async stop() {
      stopping.abort();
      await gone;
      // Outside bubblewrap, a service that made itself a daemon has left the keeper's group.
      const mark = order.programs[0]?.env[MARK_VARIABLE];
      if (isolation.kind !== 'bubblewrap' && identity && mark) await endMarked(mark, identity);
      await Promise.all([order.folder, ...sockets].map(remove));
    },
  };
}

function failure(
  { redactor }: ServicesHost,
  services: readonly Service[],
  { name, output }: ServiceFault,
  what: string,
): Error {
  const said = redactor.redact(stripVTControlCharacters(output)).trim().slice(-OUTPUT_CHARS);
  const message = `The service \`${name}\` ${what}. ${said ? `It said:\n\n${said}` : 'It said nothing.'}`;
  const run = services.find((service) => service.name === name)?.run;
  if (run !== undefined) return new BrokenService(message, redactor.redact(run));
  return permanent(`Check \`repos.services\`, and its programs on the machine that runs Pawl. ${message}`);
}
