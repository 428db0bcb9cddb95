// Usage: node scripts/bundle-workflows.mjs FOLDER
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { exitWith, root } from './run.mjs';

const { code } = await bundleWorkflowCode({
  workflowsPath: join(root, 'workflows', 'index.ts'),
  logger: new DefaultLogger('WARN'),
}).catch(exitWith);
await writeFile(join(process.argv[2], 'workflow-bundle.js'), code);
