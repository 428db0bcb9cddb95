export * from './hygiene/workflows.ts';
export { brakeWorkflow } from './brake/workflow.ts';
export { issueWorkflow } from './issue/workflow.ts';
export { planWorkflow } from './plan/workflow.ts';
export { prodifyWorkflow } from './prodify/workflow.ts';
export { mergeQueueWorkflow } from './merge-queue/workflow.ts';
export { reconcileWorkflow } from './reconcile/workflow.ts';
