// A `command` agent that does what the test on the other end of a socket tells it to.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const socket = connect(fileURLToPath(new URL('socket', import.meta.url)));
const send = (message) => socket.write(`${JSON.stringify(message)}\n`);
send({ prompt: readFileSync(0, 'utf8'), env: process.env });

for await (const line of createInterface({ input: socket })) {
  const { files, say, shell, reply, exit } = JSON.parse(line);
  for (const [path, text] of Object.entries(files ?? {})) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  if (say) process.stderr.write(`${say}\n`);
  if (reply !== undefined) {
    process.exitCode = exit ?? 0;
    (exit ? process.stderr : process.stdout).write(reply);
    break;
  }
  const run = shell && spawnSync('sh', ['-c', shell], { encoding: 'utf8' });
  send({ code: run?.status, output: run ? run.stdout + run.stderr : '' });
}
socket.destroy();
