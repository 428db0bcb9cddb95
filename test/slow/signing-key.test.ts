import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from '@temporalio/client';
import { startTeam } from '../e2e/team.ts';

test('a forged move merges nothing, and no issue is lost with the data folder or with the key', async () => {
  const team = await startTeam({ settings: { hideEarlyHistory: false } });
  try {
    const [first, second] = await Promise.all([team.issueInReview(), team.issueInReview()]);
    const envFile = join(team.dir, '.env');
    const dotenv = await readFile(envFile, 'utf8');
    const key = /^PAWL_SIGNING_KEY=(\w+)$/m.exec(dotenv)![1]!;

    // With this in its history, a drag that skips Engineering Review would be an approval.
    const stranger = new Client({ connection: (await team.temporal()).connection });
    const workflow = stranger.workflow.getHandle(`issue/${first.id}`);
    const at = new Date().toISOString();
    await workflow.signal('hint', {
      about: 'issue',
      updatedAt: at,
      entered: { status: 'engineeringReview', at },
    });
    await workflow.signal('stop');
    await first.move('Ready to Merge');
    await first.reaches('PM Review');
    expect((await first.pull()).merged).toBe(false);

    await team.down();
    for (const name of ['temporal.db', 'temporal.db-wal'])
      expect(await readFile(join(team.dataDir, 'temporal', name), 'latin1').catch(() => '')).not.toContain(
        key,
      );
    await rm(team.dataDir, { recursive: true });
    await team.up();
    for (const issue of [first, second]) await team.cli('start', issue.key, '--take-over');
    await first.approve();
    await first.reaches('Merged / Deployed');
    expect(await first.headlines()).not.toContain('Record restored');

    await team.down();
    await writeFile(envFile, dotenv.replace(key, 'a-new-key-'.repeat(4)));
    await team.up();
    await second.until('to be handed over again', async () => {
      const isSaid = (await second.headlines()).includes('Record restored');
      return isSaid && (await second.report())?.reason === 'review';
    });
    await second.approve();
    await second.reaches('Merged / Deployed');
    expect(team.log.join('\n')).not.toContain(key);
  } finally {
    await team.close();
  }
});
