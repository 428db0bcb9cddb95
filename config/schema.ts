import { z } from 'zod';
import { KNOWN_STATUSES } from '../workflows/issue/status.ts';
import { DEFAULT_WAITS } from '../workflows/shared/waits.ts';
import { agentSchema } from './agent.ts';
import { budgetSchema } from './budget.ts';
import { conventions } from './conventions.ts';
import { checkRules, rolesSchema, rulesSchema } from './lifecycle/rules.ts';
import { normalName } from './names.ts';
import { hostsSchema } from './network.ts';
import { DEFAULT_TEMPLATE } from './template.ts';
import { servicesSchema } from './services.ts';
import * as value from './values.ts';

const { text, duration, listOf, oneOf, wholeNumber } = value;
const names = listOf(text).default([]);
const variables = listOf(value.variableName).default([]);
const statuses = z.partialRecord(z.enum(KNOWN_STATUSES), text).default({});

const team = z.preprocess(
  (entry) => (typeof entry === 'object' ? entry : { key: entry }),
  z.strictObject({ key: text.transform((key) => key.toUpperCase()), statuses }),
);

const temporal = z.strictObject({
  // The defaults differ: Temporal's usual ports for `pawl up`, and free ones for a run.
  port: value.port.optional(),
  uiPort: value.port.optional(),
  cli: text.optional(),
  address: text.optional(),
  namespace: text.optional(),
  uiUrl: value.httpUrl.optional(),
});

const linear = z.strictObject({
  teams: listOf(team)
    .default([])
    .superRefine(distinct((entry) => entry.key)),
  statuses,
  labels: z
    .strictObject({
      start: text.default('pawl'),
      blocked: text.default('pawl-needs-you'),
      requiresPlan: text.default('requires-plan'),
      skipPlan: text.default('skip-plan'),
    })
    .prefault({}),
  only: z.strictObject({ labels: names, projects: names }).prefault({}),
  apiUrl: value.httpUrl.default('https://api.linear.app/graphql'),
  uploadsUrl: value.httpUrl.default('https://uploads.linear.app'),
});

const lifecycle = z
  .strictObject({
    board: oneOf(['simple', 'detailed']).default('detailed'),
    githubApproval: z.boolean().optional(),
    planning: oneOf(['optional', 'required']).default('optional'),
    planApproval: z.boolean().default(false),
    engineeringReview: z.boolean().default(true),
    agentReview: z.boolean().default(false),
    roles: rolesSchema,
    starters: text.optional(),
    rules: rulesSchema,
  })
  .superRefine(checkRules)
  .transform((given) => ({ ...given, githubApproval: given.githubApproval ?? given.board === 'simple' }));

const limits = z.strictObject({
  fixAttempts: wholeNumber(0, 20).default(3),
  reviewRounds: wholeNumber(0, 20).default(2),
  repairAttempts: wholeNumber(0, 20).default(3),
  commandConcurrency: wholeNumber(1, 256).default(2),
});

const waits = z.strictObject({
  reconcile: duration.optional(),
  overlap: duration.prefault('1m'),
  checks: duration.prefault('2h'),
  checksPoll: duration.prefault('30s'),
  checksGrace: duration.prefault('2m'),
  feedback: duration.prefault('20s'),
  mergeTurn: duration.prefault('4h'),
  repair: duration.prefault('30m'),
  preview: duration.prefault('5m'),
  retry: duration.default(DEFAULT_WAITS.retry),
  outage: duration.default(DEFAULT_WAITS.outage),
  heartbeat: duration.default(DEFAULT_WAITS.heartbeat),
  host: duration.default(DEFAULT_WAITS.host),
  turn: duration.default(DEFAULT_WAITS.turn),
  progress: duration.prefault('2m'),
  stall: duration.prefault('10m'),
  command: duration.default(DEFAULT_WAITS.command),
  drain: duration.prefault('20s'),
});

const plans = z.strictObject({
  maxFileBytes: wholeNumber(1, 100_000_000).default(2_000_000),
  maxTaskBytes: wholeNumber(1, 500_000_000).default(20_000_000),
  verifyNetwork: z.boolean().default(false),
  types: z
    .record(z.string(), z.strictObject({ template: text.optional(), verify: text.optional() }))
    .default({}),
});

const git = z.strictObject({
  author: z
    .strictObject({
      name: value.template.default('Pawl'),
      email: value.template.optional(),
    })
    .prefault({}),
  commitMessage: value.template.default(DEFAULT_TEMPLATE),
  pullRequestTitle: value.template.default(DEFAULT_TEMPLATE),
  branchPrefix: text
    .refine(
      (prefix) => /^(\w[\w-]*\/)*(\w[\w-]*)?$/.test(prefix),
      'may hold letters, digits, - and /, such as pawl/',
    )
    .default('pawl/'),
});

const metrics = z.strictObject({ host: text.default('127.0.0.1'), port: value.port.optional() });

const retention = z.strictObject({
  transcriptDays: wholeNumber(1, 36_500).default(30),
  workspaceGb: wholeNumber(0, 1_000_000).default(20),
});

const hygiene = z.strictObject({ ignore: names, archive: names, remindAfter: value.age.prefault('14d') });

const registry = text.refine(
  (at) =>
    /^(https?:\/\/)?\w[\w.-]*(:\d+)?\/?$/.test(at) && URL.canParse(at.includes('://') ? at : `https://${at}`),
  'must be one host with no path, such as npm.example.com or http://nexus.internal:8081',
);

const repo = z.preprocess(
  (entry) => (typeof entry === 'string' ? { repo: entry } : entry),
  z.strictObject({
    repo: value.repoName,
    baseBranch: value.branch.default('main'),
    productionBranch: value.branch.optional(),
    previewProvider: oneOf(['none', 'vercel', 'deployments']).default('none'),
    mergeMethod: oneOf(['squash', 'merge']).default('squash'),
    ...conventions,
    setup: names,
    validate: names,
    services: servicesSchema,
    commitHooks: z.boolean().default(true),
    checks: names,
    allowCiChanges: z.boolean().default(false),
    allowSecretsIn: names,
    allowUntested: z.boolean().default(false),
    network: hostsSchema,
    validateNetwork: z.boolean().default(false),
    env: variables,
    setupEnv: variables,
    setupEnvHosts: z.record(value.variableName, listOf(registry)).default({}),
    caches: names,
    projects: names,
    labels: names,
    teams: names,
  }),
);

export const configSchema = z.strictObject({
  version: z.literal([1, '1'], 'must be 1. A higher version needs a newer Pawl').optional(),
  dataDir: text.default('.pawl'),
  temporal: temporal.prefault({}),
  server: z.strictObject({ host: text.default('127.0.0.1'), port: value.port.default(8787) }).prefault({}),
  metrics: metrics.prefault({}),
  retention: retention.prefault({}),
  linear: linear.prefault({}),
  github: z.strictObject({ apiUrl: value.httpUrl.default('https://api.github.com') }).prefault({}),
  agent: agentSchema.prefault({}),
  lifecycle: lifecycle.prefault({}),
  feedback: z.strictObject({ allowInLinear: names, allowOnGitHub: names }).prefault({}),
  legacy: z.strictObject({ authors: names }).prefault({}),
  limits: limits.prefault({}),
  budget: budgetSchema.prefault({}),
  waits: waits.prefault({}),
  git: git.prefault({}),
  plans: plans.prefault({}),
  hygiene: hygiene.prefault({}),
  repos: listOf(repo)
    .default([])
    .superRefine(distinct((entry) => entry.repo)),
});

export type Settings = z.output<typeof configSchema>;
export type HygieneSettings = Settings['hygiene'];
export type RepoSettings = Settings['repos'][number];

function distinct<T>(nameOf: (item: T) => string): (items: T[], context: z.RefinementCtx) => void {
  return (items, context) => {
    const seen = items.map((item) => normalName(nameOf(item)));
    for (const [index, item] of items.entries()) {
      if (seen.indexOf(normalName(nameOf(item))) === index) continue;
      context.addIssue({
        code: 'custom',
        path: [index],
        message: `repeats ${nameOf(item)}. Keep one of the two`,
      });
    }
  };
}
