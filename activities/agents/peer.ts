import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { packageRoot } from '../../config/package-root.ts';
import type { TurnEnd } from './provider.ts';

const manifestSchema = z.object({ peerDependencies: z.record(z.string(), z.string()) });

/** The version is named, since on an older Node npm silently picks an older release. */
export function missingPeer(provider: string, name: string): TurnEnd {
  const manifest = manifestSchema.parse(JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')));
  const install = `npm install ${name}@${manifest.peerDependencies[name]}`;
  return {
    outcome: 'failed',
    reason: `The \`${provider}\` agent needs the package ${name}. Run \`${install}\` where Pawl is installed (with -g if Pawl is global), and restart Pawl.`,
  };
}
