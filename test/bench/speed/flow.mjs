import { until, withStage } from './stage.mjs';

const RECONCILING = ['ActiveIssues', 'ChangedIssues', 'RecordedIssues'];

/** Linear requests for one issue, from Ready for Planning to merged. */
export const countRequests = () =>
  withStage({}, async (stage) => {
    const issue = await stage.file();
    const before = (await stage.control.requests()).length;
    await stage.person.linear.move(issue.id, 'Ready for Planning');
    await stage.waitsFor(issue, 'review');
    await stage.person.linear.move(issue.id, 'Engineering Review');
    await stage.person.linear.move(issue.id, 'Ready to Merge');
    await stage.waitsFor(issue, 'done');
    await stage.control.deliveriesIdle();
    const requests = (await stage.control.requests()).slice(before);
    const own = requests.filter(
      ({ service, operation }) => service === 'linear' && !RECONCILING.includes(operation),
    );
    return {
      reads: own.filter(({ write }) => !write).length,
      writes: own.filter(({ write }) => write).length,
    };
  });

/** Seconds to bring so many issues, handed over at once, from Ready for Build to PM Review. */
export const timeBatch = (size) =>
  withStage({}, async (stage) => {
    async function bringToReview(count, total) {
      const issues = [];
      while (issues.length < count) issues.push(await stage.file());
      const startedAt = performance.now();
      for (const { id } of issues) await stage.person.linear.move(id, 'Ready for Build');
      await until(`${total} issues in review`, async () => (await stage.count('review')) === total);
      return (performance.now() - startedAt) / 1000;
    }
    // The first issue pays for the clone, which would flatter the larger batch.
    await bringToReview(1, 1);
    return { issues: size, seconds: await bringToReview(size, size + 1) };
  });
