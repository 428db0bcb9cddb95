// Runs beside a confined process, and leads ports of its loopback to sockets. Each argument is PORT=SOCKET.
import { closeSync, openSync, writeSync } from 'node:fs';
import { forward } from './forward.ts';

// Agents like to clean up with `pkill node`.
process.title = 'pawl-bridge';

for (const [port = '', path = ''] of process.argv.slice(2).map((pair) => pair.split('='))) {
  await forward({ host: '127.0.0.1', port: Number(port) }, { path });
  // `localhost` may mean either, and a machine may have no IPv6.
  await forward({ host: '::1', port: Number(port) }, { path }).catch(() => {});
}
// The process starts once this pipe is closed.
writeSync(1, 'ready');
closeSync(1);
// Or a connection would get that number, which Node takes for its standard output.
openSync('/dev/null', 'w');
