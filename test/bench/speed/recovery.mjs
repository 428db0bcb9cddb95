import { once } from 'node:events';
import { createServer } from 'node:net';
import { withStage } from './stage.mjs';

/** Seconds from `kill -9` in mid-turn until an agent works again. The agent says so by connecting, and never ends. */
export async function timeRecovery() {
  const server = createServer((socket) => socket.on('error', () => {}).unref());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const agent = `require('node:net').connect(${port}, '127.0.0.1'); setInterval(() => {}, 1000)`;
  try {
    const config = {
      agent: {
        provider: 'command',
        command: [process.execPath, '-e', agent],
        network: [`localhost:${port}`],
      },
    };
    return await withStage({ config }, async (stage) => {
      const issue = await stage.file();
      await Promise.all([once(server, 'connection'), stage.person.linear.move(issue.id, 'Ready for Build')]);
      const worksAgain = once(server, 'connection');
      const killedAt = performance.now();
      await stage.pawl.stop('SIGKILL');
      await Promise.all([stage.up(), worksAgain]);
      return (performance.now() - killedAt) / 1000;
    });
  } finally {
    server.close();
  }
}
