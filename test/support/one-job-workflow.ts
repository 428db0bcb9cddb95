import { proxyActivities } from '@temporalio/workflow';
import { onHost } from '../../workflows/shared/host.ts';
import type { Waits } from '../../workflows/shared/waits.ts';

export function oneQuickJob(host: string, waits: Waits) {
  return onHost(host, waits, { lane: 'quick', summary: 'Work', priority: 3 }, (options) =>
    proxyActivities(options).work!(),
  );
}
