// npm runs this after an install in the repo, before it packs, and for an install from git.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ensureBuilt } from './dist.mjs';
import { exitWith, root } from './run.mjs';

const installing = ['ci', 'install'].includes(process.env.npm_command);

if (installing && !existsSync(join(root, 'node_modules', 'typescript'))) {
  console.error('Not building, as this install left out the compiler.');
} else if (!process.env.PAWL_BUILD_FOLLOWS) {
  await ensureBuilt({ types: true }).catch(exitWith);
}
