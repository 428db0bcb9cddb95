import { join } from 'node:path';
import { packageRoot } from '../../config/package-root.ts';

/**
 * All of the environment for a `pawl` that a test starts. With TEMPORAL_DEBUG its workflows run in the main thread,
 * which spares two more copies of the SDK and a third of its CPU. The demos and the package's tests run with threads.
 */
export function pawlEnvironment(home: string) {
  const { PATH, PAWL_TEMPORAL_CLI } = process.env;
  const NODE_OPTIONS = `--require ${JSON.stringify(join(packageRoot, 'test/support/no-promise-stacks.cjs'))}`;
  return { PATH, PAWL_TEMPORAL_CLI, HOME: home, TEMPORAL_DEBUG: 'true', NODE_OPTIONS };
}
