// The process that keeps one run's services. It is confined with them, and so sees only its own folder and `process/`.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdirSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { forward, socketName } from '../process/forward.ts';
import type { KeeperOrder, KeeperReport, Program } from './order.ts';

const NOBODY = 65_534;
const KEPT_CHARS = 20_000;
const POLL_MS = 50;
const HEARTBEAT_MS = 200;
/** Less than Pawl allows a process group, which leaves time to delete the data. */
const GRACE_MS = 1_000;

const order = JSON.parse(await text(process.stdin)) as KeeperOrder;
const workspace = process.cwd();
const running = new Map<ChildProcess, Program>();
let isStopping = false;

process.on('SIGTERM', () => void stop());
// Nothing else tells of a Pawl that was killed.
process.stdout.on('error', () => void stop());
setInterval(() => process.stdout.write('\n'), HEARTBEAT_MS);

mkdirSync(order.folder, { mode: 0o711 });
// A socket's whole path may have only 107 bytes.
if (order.sockets !== null) process.chdir(order.sockets);
if (await startAll()) report('ready');

async function startAll(): Promise<boolean> {
  for (const program of order.programs) {
    if (isStopping || !(await start(program))) return false;
    const { port } = program;
    if (order.sockets !== null)
      await forward({ path: `./${socketName(port)}` }, { host: 'localhost', port, autoSelectFamily: true });
  }
  return true;
}

/** Reports a fault now, or whenever the service ends. */
async function start(program: Program): Promise<boolean> {
  const { name, isBuiltIn } = program;
  const data = join(order.folder, name);
  const user = isBuiltIn && process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : null;
  mkdirSync(data, { mode: 0o700 });
  if (user) chownSync(data, user.uid, user.gid);
  const env = { ...program.env, DATA_DIR: data, ...(isBuiltIn && { HOME: data, TMPDIR: data }) };
  const shell = (command: string, keep: (chunk: string) => void): ChildProcess => {
    const options = { ...user, cwd: isBuiltIn ? data : workspace, env };
    const child = spawn('/bin/sh', ['-c', command], { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', keep);
    return child;
  };

  let [output, checkOutput] = ['', ''];
  const server = shell(program.run, (chunk) => (output = (output + chunk).slice(-KEPT_CHARS)));
  running.set(server, program);
  server.on('exit', (code, signal) => {
    running.delete(server);
    const exit = code === null ? `was ended by ${signal}` : `exited with code ${code}`;
    // Its last words may still be in the pipe, which a child of its own can hold open for ever.
    void Promise.race([once(server, 'close'), sleep(HEARTBEAT_MS)]).then(() =>
      report({ name, exit, output }),
    );
  });

  async function isReady(): Promise<boolean> {
    if (program.ready === null) return takesConnection(program.port);
    checkOutput = '';
    const check = shell(program.ready, (chunk) => (checkOutput = (checkOutput + chunk).slice(-KEPT_CHARS)));
    return (await once(check, 'exit'))[0] === 0;
  }

  const late = sleep(program.timeoutMs, 'late');
  for (;;) {
    const answer = await Promise.race([late, isReady()]);
    if (!running.has(server) || isStopping) return false;
    if (answer === true) return true;
    const lastCheck = checkOutput;
    if ((await Promise.race([late, sleep(POLL_MS)])) !== 'late') continue;
    report({ name, exit: null, output: lastCheck ? `${output}\nThe check said: ${lastCheck}` : output });
    return false;
  }
}

async function takesConnection(port: number): Promise<boolean> {
  const socket = connect({ host: 'localhost', port, autoSelectFamily: true });
  const isOpen = await once(socket, 'connect').then(
    () => true,
    () => false,
  );
  socket.destroy();
  return isOpen;
}

function report(what: KeeperReport): void {
  if (!isStopping) process.stdout.write(`${JSON.stringify(what)}\n`);
}

async function stop(): Promise<void> {
  if (isStopping) return;
  isStopping = true;
  const exits = [...running].map(([server, { stopSignal }]) => {
    server.kill(stopSignal);
    return once(server, 'exit');
  });
  // 0 is this process's own group, which Pawl made for it.
  process.kill(0, 'SIGTERM');
  await Promise.race([Promise.all(exits), sleep(GRACE_MS)]);
  try {
    rmSync(order.folder, { recursive: true, force: true, maxRetries: 3 });
  } finally {
    process.kill(0, 'SIGKILL');
  }
}
