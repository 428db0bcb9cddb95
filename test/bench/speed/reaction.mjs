import { percentile } from './stage.mjs';

const WARM_UPS = 10;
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

  const [deliveries, requests] = [await stage.control.deliveries(), await stage.control.requests()];
  const reactions = issues.map(({ id, key, movedAt }) => {
    const webhook = deliveries.find(({ subject, at }) => [id, key].includes(subject) && at >= movedAt);
    const write = requests.find((request) => request.write && request.subjects.includes(id));
    return Date.parse(write.at) - Date.parse(webhook.at);
  });
  const median = (values) => percentile(values.slice(WARM_UPS), 0.5);
  return { samples: SAMPLES, p50Ms: median(reactions), floorP50Ms: median(floors) };
}
