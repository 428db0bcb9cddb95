import { percentile, until } from './stage.mjs';

/** Enough for the compiler to settle, or the later measurement would gain by it. */
const WARM_UPS = 30;
const SAMPLES = 40;

/** Pawl's reaction and the floor, in turns, so that both meet the same machine. The stage must ask for plan approval. */
export async function measureReaction(stage, timeFloor) {
  const [issues, floors] = [[], []];
  for (let sample = 0; sample < WARM_UPS + SAMPLES; sample++) {
    const issue = await stage.file();
    floors.push(await timeFloor());
    const movedAt = new Date().toISOString();
    await stage.person.linear.move(issue.id, 'Ready for Planning');
    await stage.waitsFor(issue, 'plan_approval');
    await stage.person.linear.move(issue.id, 'Canceled');
    await stage.waitsFor(issue, 'done');
    issues.push({ ...issue, movedAt });
  }

  const median = (values) => percentile(values.slice(WARM_UPS), 0.5);
  return { samples: SAMPLES, p50Ms: median(await reactionsTo(stage, issues)), floorP50Ms: median(floors) };
}

/** The same for issues that waited so long that the worker must replay them. Each is approved too early, and sent back. */
export async function measureWaking(stage, waiting) {
  const issues = [];
  for (const issue of waiting) {
    issues.push({ ...issue, movedAt: new Date().toISOString() });
    await stage.person.linear.move(issue.id, 'Ready to Merge');
    await until(
      `${issue.key} to be sent back`,
      async () => (await stage.person.linear.status(issue.id)) !== 'Ready to Merge',
    );
    await stage.waitsFor(issue, 'review');
  }
  return { samples: issues.length, p50Ms: percentile(await reactionsTo(stage, issues), 0.5) };
}

async function reactionsTo({ control }, issues) {
  const [deliveries, requests] = [await control.deliveries(), await control.requests()];
  return issues.map(({ id, movedAt }) => {
    const webhook = deliveries.find(({ subject, at }) => subject === id && at >= movedAt);
    const write = requests.find((call) => call.write && call.subjects.includes(id) && call.at >= movedAt);
    return Date.parse(write.at) - Date.parse(webhook.at);
  });
}
