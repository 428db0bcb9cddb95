import type { Config } from '../../config/load.ts';
import { printTranscript } from '../transcript.ts';
import { requireRun } from './reports.ts';

export async function logs(
  config: Config,
  given: string,
  options: { follow?: boolean; json?: boolean },
): Promise<void> {
  const { id } = await requireRun(config, given);
  await printTranscript(config.dataDir, { id, name: id }, options);
}
