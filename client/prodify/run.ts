import { readRepoArtifacts } from '../../activities/prodify/artifacts/folder.ts';
import { RunStore, type Settings, type StoredRun } from '../../activities/prodify/store.ts';
import type { Config } from '../../config/load.ts';
import { FRESH_STATE, parseState } from '../../workflows/prodify/state.ts';
import { totalUsage } from '../../workflows/shared/agent-turn.ts';
import { progress } from '../output.ts';
import { printNotice } from '../runs/progress.ts';
import { runIdFor } from '../runs/run-id.ts';
import { unfinishedWorkflow } from '../runs/unfinished.ts';
import { carryOut } from './carry-out.ts';
import { openCheckout } from './checkout.ts';
import { currentRun, makeCurrent } from './current.ts';
import { requestOf, type RunFlags, settingsFor } from './settings.ts';

export async function run(config: Config, given: string, flags: RunFlags): Promise<void> {
  const checkout = await openCheckout(given);
  const request = requestOf(flags);
  const current = await currentRun(config, checkout.path);
  // The user may well have committed since, which must not cost them the run.
  const goesOn =
    current?.settings.request === request && current.progress.hasBaseline && !isComplete(current.state);
  const store = new RunStore(
    config.dataDir,
    goesOn ? current.id : runIdFor('prodify', checkout.path, [request, checkout.head]),
  );

  const earlier = await store.find();
  const hasBegun =
    earlier !== null &&
    (earlier.progress.hasBaseline || (await unfinishedWorkflow(config.dataDir, store.id)) !== null);
  const settings = hasBegun ? earlier.settings : await settingsFor(config, checkout, flags, store.id);
  if (!hasBegun) await create(store, settings);
  await makeCurrent(config, checkout.path, store.id);

  progress(`${store.id} starts from commit ${settings.start}, and builds the branch ${settings.branch}.`);
  if (checkout.hasEdits)
    printNotice(`${given} has uncommitted edits. They stay as they are, and the run does not see them.`);
  if (
    current !== null &&
    current.id !== store.id &&
    current.progress.hasBaseline &&
    !isComplete(current.state)
  )
    printNotice(`${current.id} had other flags and is not complete. Its own command goes on with it.`);
  await carryOut(config, await store.read(), flags);
}

async function create(store: RunStore, settings: Settings): Promise<void> {
  const found = await readRepoArtifacts(settings.repo);
  const taken = found !== null && !isComplete(found.state) ? found : null;
  if (taken !== null) progress(`Taking over the run in ${settings.repo}/.prodify.`);
  const artifacts = taken ?? { state: FRESH_STATE, executions: [], documents: {} };
  const parsed = parseState(artifacts.state);
  await store.create({
    ...artifacts,
    settings: { ...settings, inherited: 'state' in parsed ? parsed.state.completed_step_ids : [] },
    progress: {
      head: settings.start,
      hasBaseline: false,
      attempt: 0,
      maxAttempts: settings.attempts,
      candidate: null,
      lastVerdict: null,
      spend: totalUsage([]),
    },
  });
}

function isComplete(state: StoredRun['state']): boolean {
  const parsed = parseState(state);
  return 'state' in parsed && parsed.state.status === 'complete';
}
