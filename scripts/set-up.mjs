// Runs on a fresh clone, so it and all that it imports use Node's own modules alone.
import { ensureInstalled } from './dependencies.mjs';
import { ensureBuilt } from './dist.mjs';
import { exitWith } from './run.mjs';

await ensureInstalled()
  .then(() => ensureBuilt())
  .catch(exitWith);
