// Usage: node scripts/bundle-workflows.mjs FOLDER
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { exitWith, root } from './run.mjs';

const workflowsPath = join(root, 'workflows', 'index.ts');
const { code } = await bundleWorkflowCode({
  workflowsPath,
  // All workflows share one copy of the code, in place of one each. So no module may hold state, or change a constant.
  preloadModules: [workflowsPath],
  // Each worker keeps the source map in memory, and needs only its positions.
  webpackConfigHook: (config) => ({ ...config, devtool: 'inline-nosources-source-map' }),
  logger: new DefaultLogger('WARN'),
}).catch(exitWith);
await writeFile(join(process.argv[2], 'workflow-bundle.js'), code);
