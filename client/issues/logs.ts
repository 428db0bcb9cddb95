import { connectServices } from '../../activities/issue/context.ts';
import { fetchIssue } from '../../activities/linear/issues.ts';
import { InputError } from '../../config/input-error.ts';
import type { Config } from '../../config/load.ts';
import { withTemporal } from '../temporal.ts';
import { printTranscript } from '../transcript.ts';
import { parseKey } from './key.ts';
import { findIssue } from './reports.ts';

export async function logs(
  config: Config,
  given: string,
  options: { follow?: boolean; json?: boolean },
): Promise<void> {
  const key = parseKey(given);
  await printTranscript(config.dataDir, { id: await idOf(config, key), name: key }, options);
}

/** Transcripts are files, so they can be read while Pawl is down: then Linear says which issue has the key. */
async function idOf(config: Config, key: string): Promise<string> {
  const known = await withTemporal(config, (temporal) => findIssue(temporal, key)).catch(() => null);
  const issue = known ?? (await fetchIssue((await connectServices(config)).linear, key));
  if (issue === null) throw new InputError(`Linear has no issue ${key}. Check the key.`);
  return issue.id;
}
