import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const parent = dirname(dirname(fileURLToPath(import.meta.url)));

/** The folder that holds package.json, whether this file runs from source or from `dist/`. */
export const packageRoot: string = existsSync(join(parent, 'package.json')) ? parent : dirname(parent);
