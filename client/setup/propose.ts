import { InputError } from '../../config/input-error.ts';
import type { Environment } from '../../config/load.ts';
import { requireSafeForKey } from '../../config/safe-url.ts';
import { httpUrl } from '../../config/values.ts';
import { chooseAgent } from './agent.ts';
import { chooseBoard, explainSimpleBoard } from './board.ts';
import { Draft } from './draft.ts';
import { fileChanges } from './files.ts';
import { reachGitHub, reachLinear } from './keys.ts';
import { fitLabels } from './labels.ts';
import { parseMappings } from './mappings.ts';
import type { InitOptions } from './options.ts';
import type { Prompts } from './prompts.ts';
import type { Proposal } from './proposal.ts';
import { chooseRepos } from './repos.ts';
import { fitStatuses } from './statuses.ts';
import { chooseTeams } from './teams.ts';
import { proposeGitHubWebhooks, proposeLinearWebhooks } from './webhooks.ts';

const WEBHOOK_SECRETS = ['LINEAR_WEBHOOK_SECRET', 'GITHUB_WEBHOOK_SECRET'];

/** Reads and asks, and writes nothing. What no flag says is asked for or, with nobody to ask, left at its default. */
export async function propose(
  path: string,
  options: InitOptions,
  env: Environment,
  ask: Prompts | null,
): Promise<Proposal> {
  const proposal: Proposal = { changes: [], notes: [], byHand: [] };
  const mappings = parseMappings(options.map ?? []);
  const givenUrl = options.webhookUrl === undefined ? null : publicUrl(options.webhookUrl);
  const draft = await Draft.open(path, env);
  setApiUrls(draft, options);

  const linear = await reachLinear(draft, ask);
  const before = draft.config;
  const teams = await chooseTeams(linear.api, draft, options.team ?? [], ask);
  await chooseBoard(draft, teams, { board: options.board, mappings }, ask);
  const github = await reachGitHub(draft, ask);
  await chooseRepos(github, draft, options, ask, proposal);
  await chooseAgent(draft, options, ask, proposal);

  // With --team, the mappings are for the teams that it names.
  for (const team of teams)
    await fitStatuses(linear.api, draft, team, team.isNamed || !options.team ? mappings : {}, ask, proposal);
  await fitLabels(linear.api, draft, teams, mappings, ask, proposal);
  const isSimple = draft.config.lifecycle.board === 'simple';
  for (const team of isSimple ? teams : [])
    await explainSimpleBoard(linear.api, before, draft.config, team, proposal);

  const known = WEBHOOK_SECRETS.filter((name) => draft.config.env[name]?.trim());
  const url = givenUrl ?? (ask && known.length < WEBHOOK_SECRETS.length ? await askForPublicUrl(ask) : null);
  if (url !== null) {
    for (const name of known) draft.keep(name);
    await proposeLinearWebhooks(linear, draft.config, teams, url, proposal);
    await proposeGitHubWebhooks(github.api, draft.config, url, proposal);
    const { host, port } = draft.config.server;
    proposal.notes.push(`${url} must lead to Pawl, which listens on ${host}:${port}.`);
  }

  if (github.login !== null && draft.source === null)
    proposal.notes.push(
      `Pawl's pull requests will be by ${github.login}, who cannot approve them on GitHub.${isSimple ? ' A comment `@pawl merge` approves too.' : ''}`,
    );
  const stored = { ...draft.config.dotenv, ...draft.secrets };
  for (const name of Object.keys(stored).filter(
    (each) => env[each]?.trim() && env[each].trim() !== stored[each],
  ))
    proposal.notes.push(`This shell sets another ${name}, which wins over the one in .env.`);
  return { ...proposal, changes: [...(await fileChanges(draft)), ...proposal.changes] };
}

async function askForPublicUrl(ask: Prompts): Promise<string | null> {
  const question = "Pawl's public URL, for webhooks (or Enter, and it polls)";
  const answer = await ask.text(question, '', (text) => (text === '' ? undefined : publicUrlFault(text)));
  return answer === '' ? null : publicUrl(answer);
}

function setApiUrls(draft: Draft, { linearUrl, githubUrl }: InitOptions): void {
  for (const [service, given] of [
    ['linear', linearUrl],
    ['github', githubUrl],
  ] as const) {
    if (given === undefined) continue;
    const url = httpUrl.safeParse(given).data;
    if (url === undefined)
      throw new InputError(`--${service}-url ${given} must be a URL that starts with https://.`);
    requireSafeForKey(`--${service}-url`, url);
    if (url !== draft.config[service].apiUrl) draft.set([service, 'apiUrl'], url);
  }
}

function publicUrlFault(given: string): string | undefined {
  const url = URL.canParse(given) ? new URL(given) : null;
  const isSafe = url?.protocol === 'https:' || (url?.protocol === 'http:' && url.hostname === '127.0.0.1');
  return isSafe && !url.search && !url.hash
    ? undefined
    : 'It must be a URL such as https://pawl.example.com.';
}

/** People also paste the URL of one of the two routes. */
function publicUrl(given: string): string {
  const fault = publicUrlFault(given);
  if (fault) throw new InputError(`--webhook-url is ${given}. ${fault}`);
  return new URL(given).href.replace(/(\/webhooks(\/linear|\/github)?)?\/*$/, '');
}
