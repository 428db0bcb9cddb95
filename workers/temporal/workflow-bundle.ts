import { join } from 'node:path';
import { packageRoot } from '../../config/package-root.ts';

/** `npm run build` writes it, so that no worker spends its start on running webpack. */
export const workflowBundlePath: string = join(packageRoot, 'dist', 'workflow-bundle.js');
