import { z } from 'zod';
import { json } from '../http.ts';
import type { Deployment } from './records.ts';
import { type Context, found, paged, type Routes } from './route.ts';
import { timestamp } from './shapes.ts';

const NewDeployment = z.object({
  ref: z.string(),
  environment: z.string().default('production'),
  /** The sandbox's own: lets a script deploy as a host's app, such as `vercel[bot]`. */
  payload: z.object({ app: z.string().optional() }).default({}),
});
const NewStatus = z.object({
  state: z.enum(['error', 'failure', 'inactive', 'in_progress', 'queued', 'pending', 'success']),
  environment_url: z.string().default(''),
});

export const DEPLOYMENT_ROUTES: Routes = {
  'GET /deployments'({ repo, url }) {
    const sha = url.searchParams.get('sha');
    const deployments = repo.deployments.filter((deployment) => deployment.sha === (sha ?? deployment.sha));
    return paged(url, deployments.map(shapeOf).toReversed());
  },

  async 'POST /deployments'({ hub, repo, account, input }) {
    const { ref, environment, payload } = NewDeployment.parse(input);
    const sha = found(await repo.resolve(ref), `No ref found for: ${ref}`, 422);
    const creator = payload.app ? { login: payload.app, id: hub.nextId(), type: 'Bot' } : account.user;
    const deployment = { id: hub.nextId(), sha, ref, environment, creator, statuses: [] };
    repo.deployments.push(deployment);
    return json(201, shapeOf(deployment));
  },

  'GET /deployments/{deployment_id}/statuses': (context) =>
    paged(context.url, deploymentOf(context).statuses.toReversed()),

  'POST /deployments/{deployment_id}/statuses'(context) {
    const { hub, repo, account, input } = context;
    const deployment = deploymentOf(context);
    const status = { ...NewStatus.parse(input), id: hub.nextId(), created_at: timestamp() };
    deployment.statuses.push(status);
    hub.announce(repo, account.user, 'deployment_status', deployment.ref, {
      action: 'created',
      deployment: shapeOf(deployment),
      deployment_status: status,
    });
    return json(201, status);
  },
};

function deploymentOf({ repo, params }: Context): Deployment {
  return found(repo.deployments.find(({ id }) => id === Number(params.deployment_id)));
}

function shapeOf({ statuses: _statuses, ...deployment }: Deployment): object {
  return deployment;
}
