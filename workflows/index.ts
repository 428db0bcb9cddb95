export { issueWorkflow } from './issue/workflow.ts';
export { reconcileWorkflow } from './reconcile/workflow.ts';
