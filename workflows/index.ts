export { issueWorkflow } from './issue/workflow.ts';
export { planWorkflow } from './plan/workflow.ts';
export { reconcileWorkflow } from './reconcile/workflow.ts';
