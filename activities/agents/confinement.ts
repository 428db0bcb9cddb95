import type { Confinement, OpenPort } from '../process/confinement.ts';
import type { Turn } from './provider.ts';

/** What a local agent may touch. `ownFiles` are the provider's program and what it hands to it. */
export function confinementOf(
  { request, home, services, network }: Pick<Turn, 'request' | 'home' | 'services' | 'network'>,
  ownFiles: readonly string[],
  ports: readonly OpenPort[] = [],
): Confinement {
  const { workspace, access, caches, standIns, readable = [] } = request;
  const own = {
    writable: [home, ...caches, ...(access === 'write' ? [workspace.path] : [])],
    readable: [
      ...ownFiles,
      ...readable,
      ...workspace.gitDirs,
      ...(access === 'read' ? [workspace.path] : []),
    ],
    standIns,
    ...network,
    ports: [...(network.ports ?? []), ...ports],
  };
  return services?.reach(own) ?? own;
}
