import { build } from './dist.mjs';
import { exitWith } from './run.mjs';

await build().catch(exitWith);
