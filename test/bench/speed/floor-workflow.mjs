import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

export async function floorWorkflow() {
  let isCalled = false;
  setHandler(defineSignal('call'), () => void (isCalled = true));
  await condition(() => isCalled);
  await proxyActivities({ startToCloseTimeout: '1m' }).begin();
}
