import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pc from 'picocolors';
import { readTranscript } from '../../activities/agents/transcript.ts';
import { startSandbox } from '../../sandbox/index.ts';
import { type Issue, type Person, playPerson } from '../../sandbox/person.ts';
import { findRunningTemporal } from '../../workers/temporal/running.ts';
import { interruption, whenAborted } from '../interruption.ts';
import { print, printJson, progress } from '../output.ts';
import { COUPON_FEEDBACK, COUPON_ISSUE, couponScript } from './coupons.ts';
import { launchPawl } from './pawl-process.ts';
import { onStage } from './stage.ts';
import { Timeline } from './timeline.ts';

export interface DemoOptions {
  keep?: boolean;
  live?: boolean;
  json?: boolean;
}

interface Scene {
  person: Person;
  timeline: Timeline;
  issue: Issue;
  shownComments: Set<string>;
  /** Aborts on Ctrl-C, at the deadline, and if Pawl dies. */
  signal: AbortSignal;
}

const MINUTE = 60_000;

export async function demo({ keep, live, json }: DemoOptions, configPath: string): Promise<void> {
  const interrupted = interruption();
  const write = json ? progress : print;
  await onStage(live ? null : couponScript, configPath, async (stage) => {
    write(introduction(live === true));
    const timeline = new Timeline(write);
    const sandbox = await startSandbox({ dir: join(stage.dir, 'sandbox') });
    stage.defer(() => sandbox.close());
    const launch = {
      configPath: sandbox.configPath,
      url: sandbox.pawlUrl,
      env: stage.env,
      signal: interrupted,
    };
    const pawl = await launchPawl({ ...launch, onLine: (line) => timeline.log(line) });
    const ended = new AbortController();
    void pawl.exited.then(() => ended.abort(new Error('`pawl up` ended before the demo did.')));
    stage.defer(() => pawl.stop());

    const person = playPerson(sandbox.info);
    const dataDir = join(stage.dir, 'sandbox', '.pawl');
    const issue = await person.linear.createIssue(COUPON_ISSUE);
    timeline.say('Person', `files ${issue.key} in Backlog: ${COUPON_ISSUE.title}`);
    const watching = showAgent(timeline, dataDir, issue, ended.signal);
    stage.defer(() => Promise.all([pawl.stop(), watching]));

    const signal = AbortSignal.any([
      interrupted,
      ended.signal,
      AbortSignal.timeout((live ? 30 : 5) * MINUTE),
    ]);
    const scene = { person, timeline, issue, signal, shownComments: new Set<string>() };
    await play(scene);
    const merged = await readBack(scene);
    write(
      `\n${pc.green('✔')} ${issue.key} is merged: main is at ${merged.commit.slice(0, 7)}, with exactly the reviewed change.`,
    );
    if (json) printJson({ issue: issue.key, model: live ? 'live' : 'scripted', ...merged });
    if (!keep) return;
    write(
      `\nWeb UI: ${(await findRunningTemporal(dataDir))?.uiUrl}\nTry:    pawl logs ${issue.key} --config ${sandbox.configPath}\nCtrl-C ends the demo.`,
    );
    await whenAborted(AbortSignal.any([interrupted, ended.signal]));
  });
}

function introduction(live: boolean): string {
  const model = live
    ? 'The model is live, on your key. The stand-in for CI runs the code that it writes with no isolation.'
    : 'The model is scripted, so its answers and its spend are made up. `--live` uses your own key.';
  return `${pc.bold('Pawl demo')}\nPawl, Temporal, git and the Claude binary are real. Linear and GitHub are local stand-ins.\n${model}\n`;
}

async function play(scene: Scene): Promise<void> {
  await move(scene, 'Ready for Planning');
  await reach(scene, 'PM Review');
  scene.timeline.say('Person', `comments: ${COUPON_FEEDBACK}`);
  scene.shownComments.add((await scene.person.linear.comment(scene.issue.id, COUPON_FEEDBACK)).id);
  await move(scene, 'Needs Revision');
  await reach(scene, 'PM Review');
  await move(scene, 'Engineering Review');
  await move(scene, 'Ready to Merge');
  await reach(scene, 'Merged / Deployed');
}

async function move({ person, timeline, issue }: Scene, status: string): Promise<void> {
  timeline.say('Person', `moves ${issue.key} to ${status}`);
  await person.linear.move(issue.id, status);
}

async function reach(
  { person, timeline, issue, shownComments, signal }: Scene,
  wanted: string,
): Promise<void> {
  for (;;) {
    if (signal.aborted)
      throw new Error(`The demo stopped before ${issue.key} reached ${wanted}.`, { cause: signal.reason });
    const status = await person.linear.status(issue.id);
    for (const { id, body } of await person.linear.comments(issue.id)) {
      if (shownComments.has(id)) continue;
      shownComments.add(id);
      timeline.say('Pawl', `comments on ${issue.key}:`);
      timeline.quote(body);
    }
    // Pawl's log trails Linear by a moment, and the person should not seem to act before it.
    if (status === wanted && timeline.hasShown(issue.key, wanted)) return;
    if (status === 'Blocked') throw new Error(`${issue.key} is blocked. The last comment says why.`);
    await sleep(100);
  }
}

async function showAgent(
  timeline: Timeline,
  dataDir: string,
  issue: Issue,
  signal: AbortSignal,
): Promise<void> {
  for await (const event of readTranscript(dataDir, issue.id, { follow: true, signal }))
    timeline.agent(event);
}

/** The demo takes nobody's word for the merge, not even Pawl's: it clones the repo and looks. */
async function readBack({ person, timeline }: Scene): Promise<{ commit: string; diff: string }> {
  const [listed] = await person.github.pulls();
  const pull = listed && (await person.github.pull(listed.number));
  const [tip] = await person.git.log('main');
  if (!pull?.merged || !tip || tip.sha !== pull.merge_commit_sha)
    throw new Error('main does not end in the merge.');
  const [diff, unreviewed] = await Promise.all([
    person.git.diff('main'),
    person.git.diff('main', pull.head.sha),
  ]);
  if (diff === '' || unreviewed !== '')
    throw new Error('What is on main is not the change that was reviewed.');
  timeline.say('Git', `a fresh clone of main ends in ${tip.sha.slice(0, 7)} ${tip.message.split('\n')[0]}`);
  timeline.diff(diff);
  return { commit: tip.sha, diff };
}
