import { InputError } from '../../config/input-error.ts';
import { findTemporalCli } from '../../workers/temporal/find-cli.ts';

/** Jest's global set-up: one search for the CLI, and one message in place of a failure in every suite. */
export default async function findCliOnce() {
  try {
    process.env['PAWL_TEMPORAL_CLI'] = await findTemporalCli({ onProgress: console.error });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    console.error(error.message);
    process.exit(1);
  }
}
